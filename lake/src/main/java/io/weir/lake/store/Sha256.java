package io.weir.lake.store;

import io.weir.lake.error.CorruptLakeException;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The hash of artifacts. */
public final class Sha256 {
    private static final int READ_BYTES = 4 << 20;

    private Sha256() {}

    /** The hash of a stored file as a manifest gives it. The file is read a few megabytes at a time. */
    public static String of(RangeReader store, String path, long bytes) throws IOException {
        MessageDigest digest = digest();
        for (long position = 0; position < bytes; position += READ_BYTES) {
            digest.update(store.read(path, position, (int) Math.min(READ_BYTES, bytes - position)));
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    public static void check(RangeReader store, String path, long bytes, String expected) throws IOException {
        if (!of(store, path, bytes).equals(expected)) {
            throw new CorruptLakeException(path, "does not have the SHA-256 that its manifest gives");
        }
    }

    public static MessageDigest digest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }
}
