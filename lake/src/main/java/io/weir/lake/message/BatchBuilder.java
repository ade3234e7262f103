package io.weir.lake.message;

import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Frames messages that have no offsets yet, so that giving them out is a short step under the topic's lock. */
public final class BatchBuilder {
    private final int partition;
    private byte[] bytes;
    private int length;
    private int count;

    public BatchBuilder(int partition, int expectedBytes) {
        this.partition = partition;
        this.bytes = new byte[expectedBytes];
    }

    public BatchBuilder add(byte @Nullable [] key, Map<String, String> headers, byte[] payload) {
        return add(new MessageSlices().set(key, Headers.encode(headers), payload));
    }

    public BatchBuilder add(MessageSlices message) {
        int size = Frames.OVERHEAD + Math.toIntExact(message.size());
        if (bytes.length - length < size) {
            bytes = Arrays.copyOf(bytes, Math.max(length + size, bytes.length * 2));
        }
        LittleEndian.writeInt(bytes, length, size - Integer.BYTES);
        LittleEndian.writeInt(bytes, length + Frames.KEY_SIZE, message.keyLength());
        LittleEndian.writeInt(bytes, length + Frames.HEADERS_SIZE, message.headersLength());
        message.copyTo(bytes, length + Frames.OVERHEAD);
        length += size;
        count++;
        return this;
    }

    public int partition() {
        return partition;
    }

    public int count() {
        return count;
    }

    public int length() {
        return length;
    }

    /** Fills in offsets, time and checksums. The builder must not be used afterwards. */
    public Batch build(long firstOffset, long ingestedAtMicros) {
        Frames frames = new Frames(bytes, 0, length);
        for (long offset = firstOffset; frames.next(); offset++) {
            int frame = frames.frameStart();
            LittleEndian.writeLong(bytes, frame + Frames.OFFSET, offset);
            LittleEndian.writeLong(bytes, frame + Frames.TIME, ingestedAtMicros);
            LittleEndian.writeInt(bytes, frame + Frames.CRC, frames.checksum());
        }
        return new Batch(partition, firstOffset, count, bytes, 0, length);
    }
}
