package io.weir.lake.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;

class SchedulerThreadsTest {
    @Test
    void aMissingClassIsReportedOnlyWhileTheJobsClassLoaderIsOpen() throws Exception {
        List<Throwable> reported = new CopyOnWriteArrayList<>();
        ThreadGroup group = new ThreadGroup("job") {
            @Override
            public void uncaughtException(Thread thread, Throwable failure) {
                reported.add(failure);
            }
        };
        URL[] classes = {Scheduler.class.getProtectionDomain().getCodeSource().getLocation()};
        ThreadFactory threads;
        try (URLClassLoader loader = new URLClassLoader(classes, ClassLoader.getPlatformClassLoader())) {
            threads = (ThreadFactory) loader.loadClass(Scheduler.class.getName())
                    .getMethod("daemons", String.class)
                    .invoke(null, "test");
            fail(group, threads, new NoClassDefFoundError("while open"));
        }
        fail(group, threads, new NoClassDefFoundError("once closed"));
        fail(group, threads, new AssertionError("a bug"));

        assertThat(reported).extracting(Throwable::getMessage).containsExactly("while open", "a bug");
    }

    private static void fail(ThreadGroup group, ThreadFactory threads, Error failure) throws Exception {
        FutureTask<Thread> made = new FutureTask<>(() -> threads.newThread(() -> {
            throw failure;
        }));
        new Thread(group, made).start();
        made.get().start();
        made.get().join();
    }
}
