package io.weir.lake.message;

import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over framed messages. It points into the array, and makes no object for a message.
 *
 * <pre>
 * u32 size of the rest | u32 CRC32C of the rest | i64 offset | i64 ingest time, microseconds
 * i32 key size, or -1  | u32 size of the headers | key | headers | payload
 * </pre>
 */
public final class Frames {
    /** The size of a frame around its key, headers and payload. */
    public static final int OVERHEAD = 32;

    static final int CRC = 4;
    static final int OFFSET = 8;
    static final int TIME = 16;
    static final int KEY_SIZE = 24;
    static final int HEADERS_SIZE = 28;

    private final byte[] bytes;
    private final int limit;
    private int frame;
    private int next;

    public Frames(byte[] bytes, int start, int length) {
        this.bytes = bytes;
        this.next = start;
        this.limit = start + length;
    }

    /** The offset of a frame that may start here. */
    public static long offsetAt(byte[] bytes, int start) {
        return LittleEndian.readLong(bytes, start + OFFSET);
    }

    /** Moves to the next message, if there is one. */
    public boolean next() {
        if (next >= limit) {
            return false;
        }
        frame = next;
        next = frame + Integer.BYTES + LittleEndian.readInt(bytes, frame);
        return true;
    }

    /** As {@link #next}, but it passes over blanks. */
    public boolean nextKept() {
        boolean more = next();
        while (more && isBlank()) {
            more = next();
        }
        return more;
    }

    /** The array that every {@code start} refers to. */
    public byte[] bytes() {
        return bytes;
    }

    public int frameStart() {
        return frame;
    }

    public int frameEnd() {
        return next;
    }

    public long offset() {
        return LittleEndian.readLong(bytes, frame + OFFSET);
    }

    /** Never goes down from one message of a topic to the next. */
    public long ingestedAtMicros() {
        return LittleEndian.readLong(bytes, frame + TIME);
    }

    public int keyStart() {
        return frame + OVERHEAD;
    }

    /** -1 if the message has no key. */
    public int keyLength() {
        return LittleEndian.readInt(bytes, frame + KEY_SIZE);
    }

    public int headersStart() {
        return keyStart() + Math.max(0, keyLength());
    }

    /** The size of the headers as {@link Headers} encodes them; 0 for none. */
    public int headersLength() {
        return LittleEndian.readInt(bytes, frame + HEADERS_SIZE);
    }

    /** Only for a message that has headers. */
    public boolean hasOneHeader() {
        int nameEnd = headersStart() + Integer.BYTES + LittleEndian.readInt(bytes, headersStart());
        return nameEnd + Integer.BYTES + LittleEndian.readInt(bytes, nameEnd) == payloadStart();
    }

    public int payloadStart() {
        return headersStart() + headersLength();
    }

    public int payloadLength() {
        return next - payloadStart();
    }

    /** See {@link Blank}. */
    public boolean isBlank() {
        return payloadLength() == 0 && keyLength() < 0 && Blank.isMarked(bytes, headersStart(), headersLength());
    }

    /** Whether the empty payload stands for a null one. */
    public boolean isTombstone() {
        return payloadLength() == 0 && ReservedHeaders.marksNull(bytes, headersStart(), payloadStart());
    }

    /** The time that the producer gave, or {@link ReservedHeaders#ABSENT}. */
    public long producedAtMillis() {
        return ReservedHeaders.timestampMillis(bytes, headersStart(), payloadStart());
    }

    /** See {@link ReservedHeaders#SCHEMA}. */
    public long schemaNumber() {
        return ReservedHeaders.schema(bytes, headersStart(), payloadStart());
    }

    /** What Kafka calls its timestamp: the producer's time, or else the time of ingest. */
    public long timestampMillis() {
        long produced = producedAtMillis();
        return produced == ReservedHeaders.ABSENT ? Math.floorDiv(ingestedAtMicros(), 1000) : produced;
    }

    public byte @Nullable [] copyKey() {
        return keyLength() < 0 ? null : Arrays.copyOfRange(bytes, keyStart(), headersStart());
    }

    public Map<String, String> copyHeaders() {
        return Headers.decode(bytes, headersStart(), headersLength());
    }

    public byte[] copyPayload() {
        return Arrays.copyOfRange(bytes, payloadStart(), next);
    }

    /** As {@link #next}, for bytes not yet checked: false unless a whole frame follows and matches its checksum. */
    public boolean nextIntact() {
        return limit - next >= OVERHEAD
                && next()
                && next - frame >= OVERHEAD
                && next > frame
                && next <= limit
                && LittleEndian.readInt(bytes, frame + CRC) == checksum();
    }

    int checksum() {
        return Crc32c.of(bytes, frame + OFFSET, next - frame - OFFSET);
    }
}
