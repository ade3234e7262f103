package io.weir.lake.log;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * One write of the log, stored whole or not at all. docs/formats.md gives its bytes.
 *
 * @param receipts what producers were told, as {@link Receipt} encodes it
 * @param batches in order of partition, then of offset
 * @param size its stored size
 */
public record LogEntry(long number, long timeMicros, byte[] receipts, List<Batch> batches, int size) {
    /** Batches are joined up to this size. It keeps the records that pass through Flink small. */
    public static final int BATCH_BYTES = 1 << 20;

    static final int HEADER_BYTES = 36;

    private static final int FORMAT = 1;
    private static final int CRC = 4;
    private static final int CHECKED = 8;
    private static final int NUMBER = 12;
    private static final int BATCH_HEADER_BYTES = 20;

    /** Each partition's batches must come in order of offset. */
    public static byte[] encode(long number, long timeMicros, byte[] receipts, List<Batch> batches) {
        List<List<Batch>> joined = join(batches);
        int size = HEADER_BYTES + receipts.length + joined.size() * BATCH_HEADER_BYTES;
        for (Batch batch : batches) {
            size += batch.length();
        }
        byte[] bytes = new byte[size];
        ByteBuffer out = LittleEndian.wrap(bytes);
        out.putInt(size - Integer.BYTES)
                .putInt(0)
                .putInt(FORMAT)
                .putLong(number)
                .putLong(timeMicros);
        out.putInt(receipts.length).putInt(joined.size()).put(receipts);
        for (List<Batch> parts : joined) {
            Batch first = parts.get(0);
            int count = 0;
            int length = 0;
            for (Batch part : parts) {
                count += part.count();
                length += part.length();
            }
            out.putInt(first.partition())
                    .putLong(first.firstOffset())
                    .putInt(count)
                    .putInt(length);
            for (Batch part : parts) {
                out.put(part.bytes(), part.start(), part.length());
            }
        }
        LittleEndian.writeInt(bytes, CRC, checksum(bytes, 0, size));
        return bytes;
    }

    private static List<List<Batch>> join(List<Batch> batches) {
        List<Batch> sorted = new ArrayList<>(batches);
        sorted.sort(Comparator.comparingInt(Batch::partition));
        List<List<Batch>> joined = new ArrayList<>();
        List<Batch> parts = new ArrayList<>();
        int length = 0;
        for (Batch batch : sorted) {
            if (parts.isEmpty()
                    || parts.get(0).partition() != batch.partition()
                    || length + batch.length() > BATCH_BYTES) {
                parts = new ArrayList<>();
                joined.add(parts);
                length = 0;
            }
            parts.add(batch);
            length += batch.length();
        }
        return joined;
    }

    /** The size that the entry at {@code start} claims to have. Four bytes must be there. */
    static long declaredSize(byte[] bytes, int start) {
        return Integer.toUnsignedLong(LittleEndian.readInt(bytes, start)) + Integer.BYTES;
    }

    /** Whether a whole, undamaged entry begins at {@code start}. */
    static boolean intact(byte[] bytes, int start) {
        if (bytes.length - start < HEADER_BYTES) {
            return false;
        }
        long size = declaredSize(bytes, start);
        return size >= HEADER_BYTES
                && size <= bytes.length - start
                && LittleEndian.readInt(bytes, start + CRC) == checksum(bytes, start, (int) size);
    }

    /** Whether an undamaged entry with this number begins anywhere in the bytes. */
    static boolean occursIn(byte[] bytes, long number) {
        for (int start = 0; start <= bytes.length - HEADER_BYTES; start++) {
            if (LittleEndian.readLong(bytes, start + NUMBER) == number && intact(bytes, start)) {
                return true;
            }
        }
        return false;
    }

    /** Reads an entry that is known to be intact. Its batches are slices of {@code bytes}. */
    public static LogEntry decode(String path, byte[] bytes, int start) throws CorruptLakeException {
        ByteBuffer in = LittleEndian.wrap(bytes).position(start + CHECKED);
        CorruptLakeException.checkFormat(path, in.getInt(), FORMAT);
        long number = in.getLong();
        long timeMicros = in.getLong();
        byte[] receipts = new byte[in.getInt()];
        int count = in.getInt();
        in.get(receipts);
        List<Batch> batches = new ArrayList<>(count);
        for (int index = 0; index < count; index++) {
            int partition = in.getInt();
            long firstOffset = in.getLong();
            int messages = in.getInt();
            int length = in.getInt();
            batches.add(new Batch(partition, firstOffset, messages, bytes, in.position(), length));
            in.position(in.position() + length);
        }
        return new LogEntry(number, timeMicros, receipts, batches, in.position() - start);
    }

    private static int checksum(byte[] bytes, int start, int size) {
        return Crc32c.of(bytes, start + CHECKED, size - CHECKED);
    }
}
