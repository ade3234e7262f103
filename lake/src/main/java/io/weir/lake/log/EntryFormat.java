package io.weir.lake.log;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.ByteParts;
import io.weir.lake.store.RangeStream;
import io.weir.lake.store.Store;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/** The bytes of a {@link LogEntry}, which docs/formats.md describes. */
public final class EntryFormat {
    public static final int HEADER_BYTES = 36;
    public static final int BATCH_HEADER_BYTES = 20;
    public static final int RECEIPTS_SIZE = 28;

    private static final int FORMAT = 2;
    private static final int CRC = 4;
    private static final int CHECKED = 8;
    private static final int NUMBER = 12;
    private static final int TRAILER_BYTES = 12;

    /** The size of one with no messages and no receipts. */
    static final int EMPTY_BYTES = HEADER_BYTES + TRAILER_BYTES;

    /** A larger entry is never copied into one array, for which a heap may have no room in one piece. */
    private static final int ONE_ARRAY_BYTES = 12 << 20;

    private EntryFormat() {}

    /** An entry, and its bytes. */
    public record Encoded(LogEntry entry, ByteParts bytes) {}

    /** Each partition's batches must come in order of offset. */
    public static Encoded encode(
            long number, long timeMicros, byte[] receipts, List<Batch> batches, long messages, int overlap) {
        long frameBytes = batches.stream().mapToLong(Batch::length).sum();
        boolean oneArray = frameBytes <= ONE_ARRAY_BYTES;
        List<List<Batch>> runs = join(batches, oneArray ? LogEntry.BATCH_BYTES : 0);
        int size = Math.toIntExact(
                frameBytes + HEADER_BYTES + receipts.length + (long) runs.size() * BATCH_HEADER_BYTES + TRAILER_BYTES);
        byte[] bytes = new byte[oneArray ? size : size - (int) frameBytes];
        ByteBuffer out = LittleEndian.wrap(bytes);
        out.putInt(size - Integer.BYTES)
                .putInt(0)
                .putInt(FORMAT)
                .putLong(number)
                .putLong(timeMicros);
        out.putInt(receipts.length).putInt(runs.size()).put(receipts);
        List<Batch> stored = new ArrayList<>(runs.size());
        List<ByteBuffer> slices = new ArrayList<>();
        int sliced = 0;
        for (List<Batch> run : runs) {
            Batch first = run.get(0);
            int count = 0;
            int length = 0;
            for (Batch part : run) {
                count += part.count();
                length += part.length();
            }
            out.putInt(first.partition())
                    .putLong(first.firstOffset())
                    .putInt(count)
                    .putInt(length);
            if (oneArray) {
                stored.add(new Batch(first.partition(), first.firstOffset(), count, bytes, out.position(), length));
                run.forEach(part -> out.put(part.bytes(), part.start(), part.length()));
            } else {
                stored.add(first);
                slices.add(ByteBuffer.wrap(bytes, sliced, out.position() - sliced));
                slices.add(ByteBuffer.wrap(first.bytes(), first.start(), length));
                sliced = out.position();
            }
        }
        out.putLong(messages).putInt(overlap);
        slices.add(ByteBuffer.wrap(bytes, sliced, out.position() - sliced));
        CRC32C crc = new CRC32C();
        crc.update(slices.get(0).duplicate().position(CHECKED));
        slices.subList(1, slices.size()).forEach(slice -> crc.update(slice.duplicate()));
        LittleEndian.writeInt(bytes, CRC, (int) crc.getValue());
        return new Encoded(
                new LogEntry(number, timeMicros, receipts, stored, size, messages, overlap), new ByteParts(slices));
    }

    private static List<List<Batch>> join(List<Batch> batches, int maxBytes) {
        List<Batch> sorted = new ArrayList<>(batches);
        sorted.sort(Comparator.comparingInt(Batch::partition));
        List<List<Batch>> runs = new ArrayList<>();
        List<Batch> run = new ArrayList<>();
        int length = 0;
        for (Batch batch : sorted) {
            if (run.isEmpty() || run.get(0).partition() != batch.partition() || length + batch.length() > maxBytes) {
                run = new ArrayList<>();
                runs.add(run);
                length = 0;
            }
            run.add(batch);
            length += batch.length();
        }
        return runs;
    }

    /** The size that the entry at {@code start} claims to have. Its header must be there. */
    static long declaredSize(byte[] bytes, int start) {
        return Integer.toUnsignedLong(LittleEndian.readInt(bytes, start)) + Integer.BYTES;
    }

    static long declaredNumber(byte[] bytes, int start) {
        return LittleEndian.readLong(bytes, start + NUMBER);
    }

    static long declaredTime(byte[] bytes, int start) {
        return LittleEndian.readLong(bytes, start + NUMBER + Long.BYTES);
    }

    /** Whether what is at {@code start} could be the header of an entry near this number. */
    public static boolean isHeader(byte[] bytes, int start, long near) {
        if (bytes.length - start < HEADER_BYTES) {
            return false;
        }
        int format = LittleEndian.readInt(bytes, start + CHECKED);
        long number = declaredNumber(bytes, start);
        return format >= 1 && format <= FORMAT && number >= near && number - near <= start / HEADER_BYTES;
    }

    /** Whether a whole, undamaged entry begins at {@code start}. */
    static boolean intact(byte[] bytes, int start) {
        if (bytes.length - start < HEADER_BYTES) {
            return false;
        }
        long size = declaredSize(bytes, start);
        return size >= HEADER_BYTES
                && size <= bytes.length - start
                && LittleEndian.readInt(bytes, start + CRC) == Crc32c.of(bytes, start + CHECKED, (int) size - CHECKED);
    }

    /** Whether the bytes are the start of this entry, as a crash leaves it. Its size alone may be what is damaged. */
    static boolean isCutShort(byte[] bytes, long number) {
        if (bytes.length < HEADER_BYTES) {
            return true;
        }
        try {
            parse("", slicing(bytes, 0));
            return false;
        } catch (IOException e) {
            return e instanceof EOFException && isHeader(bytes, 0, number) && declaredSize(bytes, 0) > bytes.length;
        }
    }

    /**
     * The entry that the bytes begin with, if only its size is wrong, or one bit outside its frames. A checksum cannot
     * tell one flipped bit from some larger damage, so no message is ever mended by it.
     */
    public static Optional<LogEntry> mend(byte[] damaged) {
        if (damaged.length < HEADER_BYTES) {
            return Optional.empty();
        }
        int expected = LittleEndian.readInt(damaged, CRC);
        Optional<LogEntry> asItIs = tryParse(damaged)
                .filter(entry -> Integer.bitCount(Crc32c.of(damaged, CHECKED, entry.size() - CHECKED) ^ expected) <= 1);
        long size = declaredSize(damaged, 0);
        if (asItIs.isPresent() || size < HEADER_BYTES || size > damaged.length) {
            return asItIs;
        }
        long bit = Crc32c.flippedBit(Crc32c.of(damaged, CHECKED, (int) size - CHECKED), expected, (int) size - CHECKED);
        if (bit < 0) {
            return Optional.empty();
        }
        int at = CHECKED + (int) (bit / Byte.SIZE);
        byte[] mended = Arrays.copyOf(damaged, (int) size);
        mended[at] ^= (byte) (1 << (bit % Byte.SIZE));
        return tryParse(mended)
                .filter(entry -> entry.size() == size
                        && entry.batches().stream()
                                .noneMatch(batch -> batch.start() <= at && at < batch.start() + batch.length()));
    }

    private static Optional<LogEntry> tryParse(byte[] bytes) {
        try {
            return Optional.of(parse("", slicing(bytes, 0)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Reads an entry that is known to be intact. Its batches are slices of {@code bytes}. */
    static LogEntry decode(String path, byte[] bytes, int start) throws IOException {
        return parse(path, slicing(bytes, start));
    }

    /** Reads a large entry, each batch into an array of its own. Nothing if it is damaged. */
    static Optional<LogEntry> read(Store store, String path, long position, long size) throws IOException {
        DataInputStream in = RangeStream.open(store, path, position, size);
        int expected = LittleEndian.readInt(in.readNBytes(CHECKED), CRC);
        CRC32C crc = new CRC32C();
        long[] left = {size - CHECKED};
        try {
            LogEntry entry = parse(path, length -> {
                left[0] -= length;
                if (length < 0 || left[0] < 0) {
                    throw new EOFException();
                }
                byte[] bytes = new byte[length];
                in.readFully(bytes);
                crc.update(bytes);
                return LittleEndian.wrap(bytes);
            });
            return left[0] == 0 && (int) crc.getValue() == expected ? Optional.of(entry) : Optional.empty();
        } catch (EOFException | CorruptLakeException damaged) {
            return Optional.empty();
        }
    }

    private static Input slicing(byte[] bytes, int start) {
        int[] at = {start + CHECKED};
        return length -> {
            if (length < 0 || length > bytes.length - at[0]) {
                throw new EOFException();
            }
            at[0] += length;
            return LittleEndian.wrap(bytes).position(at[0] - length);
        };
    }

    private static LogEntry parse(String path, Input in) throws IOException {
        ByteBuffer header = in.take(HEADER_BYTES - CHECKED);
        int format = header.getInt();
        CorruptLakeException.checkFormat(path, format, FORMAT);
        long number = header.getLong();
        long timeMicros = header.getLong();
        int receiptBytes = header.getInt();
        ByteBuffer encoded = in.take(receiptBytes);
        byte[] receipts = new byte[receiptBytes];
        encoded.get(receipts);
        int size = HEADER_BYTES + receiptBytes;
        List<Batch> batches = new ArrayList<>();
        for (int count = header.getInt(); count > 0; count--) {
            ByteBuffer batch = in.take(BATCH_HEADER_BYTES);
            int partition = batch.getInt();
            long firstOffset = batch.getLong();
            int messages = batch.getInt();
            int length = batch.getInt();
            ByteBuffer frames = in.take(length);
            batches.add(new Batch(partition, firstOffset, messages, frames.array(), frames.position(), length));
            size += BATCH_HEADER_BYTES + length;
        }
        if (format == 1) {
            return new LogEntry(
                    number, timeMicros, receipts, batches, size, LogEntry.UNKNOWN, LogAppender.PIPELINE_DEPTH - 1);
        }
        ByteBuffer trailer = in.take(TRAILER_BYTES);
        return new LogEntry(
                number, timeMicros, receipts, batches, size + TRAILER_BYTES, trailer.getLong(), trailer.getInt());
    }

    /** An entry's bytes after its checksum. */
    private interface Input {
        /** A buffer that stands at the next so many. */
        ByteBuffer take(int length) throws IOException;
    }
}
