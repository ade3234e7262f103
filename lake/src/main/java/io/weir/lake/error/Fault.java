package io.weir.lake.error;

import java.io.IOException;

/**
 * Something that is not as the manifests say.
 *
 * @param path from the lake's root
 * @param problem continues the path, as in "is missing"
 */
public record Fault(String path, String problem) {
    /** Keeps the exception's words, without the path that they may begin with. */
    public static Fault of(String path, Exception damage) {
        String words = damage instanceof IOException ? FailureText.of(damage) : "is damaged: " + damage;
        return new Fault(path, words.startsWith(path + ": ") ? words.substring(path.length() + 2) : words);
    }

    @Override
    public String toString() {
        return path + ": " + problem;
    }
}
