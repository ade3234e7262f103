package io.weir.lake.error;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/**
 * Something that is not as the manifests say.
 *
 * @param path from the lake's root
 * @param problem continues the path, as in "is missing"
 */
public record Fault(String path, String problem) {
    /** Keeps the exception's words, without the path that they may begin with. */
    public static Fault of(String path, Exception damage) {
        if (damage instanceof NoSuchFileException) {
            return new Fault(path, "is missing");
        }
        String words = damage instanceof IOException ? FailureText.of(damage) : "is damaged: " + damage;
        return new Fault(path, words.startsWith(path + ": ") ? words.substring(path.length() + 2) : words);
    }

    /** Whether a failure to read a file means that it is gone or not as it was written, and not that the store failed. */
    public static boolean isDamage(IOException failure) {
        return failure instanceof CorruptLakeException
                || failure instanceof NoSuchFileException
                || failure instanceof EOFException;
    }

    @Override
    public String toString() {
        return path + ": " + problem;
    }
}
