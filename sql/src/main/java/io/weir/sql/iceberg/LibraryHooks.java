package io.weir.sql.iceberg;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.util.ThreadPools;
import org.slf4j.LoggerFactory;

/**
 * Iceberg's library makes two thread pools, used or not, and gives each a shutdown hook that it offers no way to remove.
 * In a task manager those would keep all the classes of every job that has ended.
 */
final class LibraryHooks {
    private LibraryHooks() {}

    static void remove() {
        // Makes the pools, if that has not happened yet.
        ThreadPools.getWorkerPool();
        try {
            all().stream().filter(LibraryHooks::isOfThisJob).forEach(Runtime.getRuntime()::removeShutdownHook);
        } catch (ReflectiveOperationException | RuntimeException e) {
            LoggerFactory.getLogger(LibraryHooks.class)
                    .info("This JVM will keep Weir's classes after the job has ended: {}", e.toString());
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isOfThisJob(Thread hook) {
        return hook.getName().startsWith("DelayedShutdownHook-for-")
                && hook.getContextClassLoader() == LibraryHooks.class.getClassLoader();
    }

    /** Needs {@code java.lang} to be open, as it is in Flink's JVMs. */
    static List<Thread> all() throws ReflectiveOperationException {
        Class<?> registry = Class.forName("java.lang.ApplicationShutdownHooks");
        Field field = registry.getDeclaredField("hooks");
        field.setAccessible(true);
        synchronized (registry) {
            Map<?, ?> hooks = (Map<?, ?>) field.get(null);
            return hooks == null
                    ? List.of()
                    : hooks.keySet().stream().map(Thread.class::cast).toList();
        }
    }
}
