package io.weir.lake.store;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The hash of artifacts. */
public final class Sha256 {
    private static final int READ_BYTES = 4 << 20;

    private Sha256() {}

    /** The hash of a stored file as a manifest gives it. The file is read a few megabytes at a time. */
    public static String of(Store store, String path, long bytes) throws IOException {
        MessageDigest digest = digest();
        for (long position = 0; position < bytes; position += READ_BYTES) {
            digest.update(store.read(path, position, (int) Math.min(READ_BYTES, bytes - position)));
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    public static MessageDigest digest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }
}
