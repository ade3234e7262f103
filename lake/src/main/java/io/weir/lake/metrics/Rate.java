package io.weir.lake.metrics;

/** How much of something happened in each of the last ten seconds. Safe for many threads. */
public final class Rate {
    private static final int SECONDS = 10;

    private final long[] seconds = new long[SECONDS];
    private final long[] amounts = new long[SECONDS];

    public synchronized void add(long nowMillis, long amount) {
        long second = nowMillis / 1000;
        int slot = (int) (second % SECONDS);
        amounts[slot] = amount + (seconds[slot] == second ? amounts[slot] : 0);
        seconds[slot] = second;
    }

    /** The mean of the second that is running and the nine before it. */
    public synchronized double perSecond(long nowMillis) {
        long first = nowMillis / 1000 - SECONDS + 1;
        long sum = 0;
        for (int slot = 0; slot < SECONDS; slot++) {
            sum += seconds[slot] >= first ? amounts[slot] : 0;
        }
        return sum * 1000.0 / (nowMillis - first * 1000);
    }
}
