package io.weir.lake;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator should hear of, one plain line each. {@code weir run} also shows these on the terminal. */
public final class Notices {
    private static final Logger LOG = LoggerFactory.getLogger("weir.notices");
    private static final String DISK_FULL = "No space left on device";
    private static final Duration QUIET = Duration.ofMinutes(1);
    private static final Map<String, Long> SAID_AT = new HashMap<>();

    private Notices() {}

    /** A line that was said in the last minute is not said again, so that a retry loop does not bury the rest. */
    public static synchronized void warn(String line) {
        long now = System.nanoTime();
        SAID_AT.values().removeIf(time -> now - time > QUIET.toNanos());
        if (SAID_AT.putIfAbsent(line, now) == null) {
            LOG.warn("{}", line);
        }
    }

    /** A failure in words. The JDK's file exceptions often carry only a path, and keep the cause in their type. */
    public static String describe(Throwable failure) {
        String message = failure.getMessage();
        if (failure instanceof FileSystemException file && DISK_FULL.equals(file.getReason())) {
            // Which file it was does not matter, and would make each retry's line a new one.
            return DISK_FULL;
        }
        if (failure instanceof AccessDeniedException) {
            return message + ": permission denied";
        }
        if (failure instanceof NoSuchFileException) {
            return message + ": no such file";
        }
        if (failure instanceof FileAlreadyExistsException) {
            return message + ": a file is in the way";
        }
        return message == null ? failure.toString() : message;
    }
}
