package io.weir.tests.support;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** Measures the heap that another JVM really holds. */
public final class LiveHeap {
    private static final Pattern FULL_COLLECTIONS = Pattern.compile("sun.gc.collector.1.invocations=(\\d+)");

    private LiveHeap() {}

    /**
     * A histogram should collect first, but skips that while native code, such as zstd, has an array pinned, and then
     * counts garbage too. So a reading counts only if a full collection came with it.
     */
    public static long bytes(long pid) throws Exception {
        AtomicLong total = new AtomicLong();
        Wait.until("a histogram follows a full collection", () -> {
            long before = fullCollections(pid);
            String histogram = jcmd(pid, "GC.class_histogram").strip();
            total.set(Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1)));
            return fullCollections(pid) > before;
        });
        return total.get();
    }

    private static long fullCollections(long pid) throws IOException, InterruptedException {
        return Long.parseLong(FULL_COLLECTIONS
                .matcher(jcmd(pid, "PerfCounter.print"))
                .results()
                .findAny()
                .orElseThrow()
                .group(1));
    }

    public static String jcmd(long pid, String command) throws IOException, InterruptedException {
        return Cli.run(new ProcessBuilder(System.getProperty("java.home") + "/bin/jcmd", Long.toString(pid), command))
                .success();
    }
}
