package io.weir.lake.error;

import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator should hear of, one plain line each. {@code weir run} also shows these on the terminal. */
public final class OperatorLog {
    private static final Logger LOG = LoggerFactory.getLogger("weir.notices");
    private static final Duration QUIET = Duration.ofMinutes(1);
    private static final int MAX_REMEMBERED = 10_000;
    private static final Map<String, Long> SAID_AT = new LinkedHashMap<>();

    private OperatorLog() {}

    /** A line that was said in the last minute is not said again, so that a retry loop does not bury the rest. */
    public static synchronized void warn(String line) {
        long now = System.nanoTime();
        Iterator<Long> oldestFirst = SAID_AT.values().iterator();
        while (oldestFirst.hasNext()
                && (now - oldestFirst.next() > QUIET.toNanos() || SAID_AT.size() > MAX_REMEMBERED)) {
            oldestFirst.remove();
        }
        if (SAID_AT.putIfAbsent(line, now) == null) {
            LOG.warn("{}", line);
        }
    }
}
