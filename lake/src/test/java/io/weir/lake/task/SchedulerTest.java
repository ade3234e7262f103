package io.weir.lake.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SchedulerTest {
    @Test
    void aThreadHasWeirsClassLoaderWhoeverStartsIt() throws Exception {
        Scheduler scheduler = Scheduler.threads("test");
        CompletableFuture<ClassLoader> seen = new CompletableFuture<>();
        Thread ofAnEarlierJob = new Thread(() ->
                scheduler.execute(() -> seen.complete(Thread.currentThread().getContextClassLoader())));
        ofAnEarlierJob.setContextClassLoader(new ClassLoader() {});

        ofAnEarlierJob.start();

        assertThat(seen.get()).isSameAs(Scheduler.class.getClassLoader());
    }

    @Test
    void aTaskRunsOnceThoughItsThreadCannotStartAtFirst() throws Exception {
        List<Runnable> queued = new CopyOnWriteArrayList<>();
        CountDownLatch accepted = new CountDownLatch(2);
        AtomicInteger runs = new AtomicInteger();
        Scheduler scheduler = new PoolScheduler(task -> {
            queued.add(task);
            if (queued.size() <= 3) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            accepted.countDown();
        });

        scheduler.execute(runs::incrementAndGet);
        scheduler.schedule(Duration.ZERO, () -> runs.addAndGet(10));

        accepted.await();
        queued.forEach(Runnable::run);
        assertThat(runs).hasValue(11);
    }

    @Test
    void aBoundedSchedulerRunsSoManyAtOnceAndOutlivesATaskThatThrows() {
        Deque<Runnable> started = new ArrayDeque<>();
        Scheduler one = new BoundedScheduler(new PoolScheduler(started::add), 1);
        List<Integer> ran = new ArrayList<>();
        one.execute(() -> {
            throw new IllegalStateException();
        });
        one.execute(() -> ran.add(1));
        one.execute(() -> ran.add(2));
        assertThat(started).hasSize(1);

        assertThatThrownBy(started.remove()::run).isInstanceOf(IllegalStateException.class);
        started.remove().run();

        assertThat(ran).containsExactly(1, 2);
        assertThat(started).isEmpty();
    }

    @Test
    void anInterruptOfOneTaskDoesNotReachTheNext() {
        Deque<Runnable> started = new ArrayDeque<>();
        Scheduler one = new BoundedScheduler(new PoolScheduler(started::add), 1);
        List<Boolean> interrupted = new ArrayList<>();
        one.execute(() -> Thread.currentThread().interrupt());
        one.execute(() -> interrupted.add(Thread.interrupted()));

        started.remove().run();

        assertThat(interrupted).containsExactly(false);
    }
}
