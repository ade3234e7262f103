package io.weir.lake.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RetriedTaskTest {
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
}
