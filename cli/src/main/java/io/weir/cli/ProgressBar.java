package io.weir.cli;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Owns standard error while a command reads its input. Lines scroll above a bar, which only a terminal gets. */
final class ProgressBar implements AutoCloseable {
    private static final int WIDTH = 24;
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter err;
    private final long totalBytes;
    private final LongSupplier messages;
    private final AtomicLong readBytes = new AtomicLong();
    private final long started = System.nanoTime();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private boolean drawn;

    /** @param totalBytes 0 if unknown */
    ProgressBar(PrintWriter err, long totalBytes, LongSupplier messages) {
        this.err = err;
        this.totalBytes = totalBytes;
        this.messages = messages;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void show() {
        timer.scheduleWithFixedDelay(this::draw, 0, 100, TimeUnit.MILLISECONDS);
    }

    /** Moves the bar as the stream is read. */
    InputStream follow(InputStream in) {
        return new FilterInputStream(in) {
            @Override
            public int read(byte[] target, int start, int length) throws IOException {
                int count = super.read(target, start, length);
                readBytes.addAndGet(Math.max(0, count));
                return count;
            }
        };
    }

    /** The line may quote a payload, so it loses what could steer a terminal. */
    synchronized void println(String line) {
        erase();
        err.println(line.replaceAll("\\p{Cc}", "?"));
    }

    synchronized void draw() {
        if (timer.isShutdown()) {
            return;
        }
        String bar = "";
        if (totalBytes > 0) {
            double done = Math.min(1, (double) readBytes.get() / totalBytes);
            int filled = (int) (done * WIDTH);
            bar = "[" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + (int) (100 * done) + "%  ";
        }
        long count = messages.getAsLong();
        double perSecond = count * 1e9 / Math.max(1, System.nanoTime() - started);
        err.print(ERASE_LINE + bar + String.format(Locale.ROOT, "%,d messages  %,.0f/s", count, perSecond));
        err.flush();
        drawn = true;
    }

    private void erase() {
        if (drawn) {
            err.print(ERASE_LINE);
            err.flush();
            drawn = false;
        }
    }

    @Override
    public synchronized void close() {
        timer.shutdownNow();
        erase();
    }
}
