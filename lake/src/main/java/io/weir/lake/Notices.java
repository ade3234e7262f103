package io.weir.lake;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator should hear of, one plain line each. {@code weir run} also shows these on the terminal. */
public final class Notices {
    private static final Logger LOG = LoggerFactory.getLogger("weir.notices");

    private Notices() {}

    public static void warn(String line) {
        LOG.warn("{}", line);
    }

    /** A failure in words. The JDK's file exceptions often carry only a path, and keep the cause in their type. */
    public static String describe(Throwable failure) {
        String message = failure.getMessage();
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
