package io.weir.lake.error;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Puts a failure into words for users. */
public final class FailureText {
    private static final String DISK_FULL = "No space left on device";

    private FailureText() {}

    /** The JDK's file exceptions often carry only a path, and keep the cause in their type. */
    public static String of(Throwable failure) {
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
