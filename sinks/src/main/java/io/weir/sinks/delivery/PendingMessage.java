package io.weir.sinks.delivery;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weir.lake.message.Frames;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A message that a group has read and not had acknowledged. It has its own copy, so it keeps no batch in memory. */
final class PendingMessage {
    /** About what the objects around one message take. */
    static final int OVERHEAD_BYTES = 256;

    final int partition;
    final long offset;
    private final byte[] frame;

    int failures;
    String lastFailure = "";
    boolean lastAttempt;

    PendingMessage(int partition, Frames at, int failures) {
        this.partition = partition;
        this.offset = at.offset();
        this.frame = Arrays.copyOfRange(at.bytes(), at.frameStart(), at.frameEnd());
        this.failures = failures;
    }

    /** A cursor that stands on this message. */
    Frames frame() {
        Frames frames = new Frames(frame, 0, frame.length);
        frames.next();
        return frames;
    }

    int size() {
        return frame.length;
    }

    /** The key with a character for each byte, which hashes quickly and stays quick when hashes collide. */
    @Nullable
    String key() {
        Frames at = frame();
        return at.keyLength() < 0 ? null : new String(frame, at.keyStart(), at.keyLength(), ISO_8859_1);
    }
}
