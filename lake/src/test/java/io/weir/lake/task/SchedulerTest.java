package io.weir.lake.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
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
}
