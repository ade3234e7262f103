package org.apache.iceberg.util;

import java.util.concurrent.ExecutorService;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;

/**
 * Takes the place of Iceberg's class of this name, by coming first on the class path and in the shaded jars. That one
 * is loaded by every commit, whichever executors it is given, and registers two shutdown hooks that it offers no way to
 * remove. In a task manager they would keep all the classes of every job that has ended.
 *
 * <p>This has the members that commits and scans use, and works in the caller's thread.
 */
public final class ThreadPools {
    /** Not a constant in Iceberg's class, so its callers read it from here. */
    public static final int WORKER_THREAD_POOL_SIZE = 1;

    private static final ExecutorService CALLER = MoreExecutors.newDirectExecutorService();

    private ThreadPools() {}

    public static ExecutorService getWorkerPool() {
        return CALLER;
    }

    public static ExecutorService getDeleteWorkerPool() {
        return CALLER;
    }
}
