package io.weir.lake.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RetriedTaskTest {
    private final List<String> told = new ArrayList<>();
    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final Scheduler manual = new Scheduler() {
        @Override
        public void execute(Runnable task) {
            tasks.add(task);
        }

        @Override
        public void schedule(Duration delay, Runnable task) {
            tasks.add(task);
        }
    };

    @Test
    void anAbortInterruptsWorkThatHasBegun() throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch interrupted = new CountDownLatch(1);
        RetriedTask task = new RetriedTask("wait", Scheduler.threads("test"), () -> {
            begun.countDown();
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                interrupted.countDown();
            }
        });
        task.request();
        begun.await();

        task.abort();

        assertThat(interrupted.await(1, TimeUnit.MINUTES)).isTrue();
    }

    @Test
    void workThatIsAskedForAgainWaitsItsTurn() {
        List<String> order = new ArrayList<>();
        RetriedTask[] eager = new RetriedTask[1];
        eager[0] = new RetriedTask("run", manual, () -> {
            order.add("eager");
            if (order.size() == 1) {
                eager[0].request();
            }
        });

        eager[0].request();
        new RetriedTask("run", manual, () -> order.add("other")).request();
        runAll();

        assertThat(order).containsExactly("eager", "other", "eager");
    }

    @Test
    void eachNewCauseIsToldOnce() {
        Deque<String> causes = new ArrayDeque<>(List.of("file 1a: timed out", "file 2b: timed out", "access denied"));
        RetriedTask task = new RetriedTask(
                "write",
                manual,
                () -> {
                    if (!causes.isEmpty()) {
                        throw new IOException(causes.remove());
                    }
                },
                told::add);

        task.request();
        runAll();

        assertThat(told)
                .containsExactly(
                        "cannot write: file 1a: timed out; will keep trying",
                        "cannot write: access denied; will keep trying");
    }

    @Test
    void aBugIsTriedAFewTimesAndThenOnlyOnRequest() {
        AtomicInteger attempts = new AtomicInteger();
        RetriedTask task = new RetriedTask(
                "write",
                manual,
                () -> {
                    attempts.incrementAndGet();
                    throw new IllegalStateException("impossible");
                },
                told::add);

        task.request();
        runAll();
        assertThat(attempts).hasValue(5);
        assertThat(told).last().asString().contains("IllegalStateException: impossible", "a bug in Weir");

        task.request();
        runAll();
        assertThat(attempts).hasValue(6);
    }

    private void runAll() {
        for (int step = 0; step < 100 && !tasks.isEmpty(); step++) {
            tasks.remove().run();
        }
    }
}
