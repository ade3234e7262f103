package io.weir.lake.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.ByteParts;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.zip.CRC32C;

/**
 * Says whose entries a block of a shared log holds. It stands before them and again after them, so that no one damage leaves
 * entries without a topic. docs/formats.md has its bytes.
 *
 * @param overlap how many blocks before this one were not yet durable when it was written
 */
public record BlockDirectory(long number, int overlap, List<Item> items) {
    static final int HEADER_BYTES = 25;

    private static final int FORMAT = 3;
    private static final int CRC = 4;
    private static final int CHECKED = 8;
    private static final int NUMBER = 12;
    private static final int IS_COPY = 24;
    private static final int ITEM_BYTES = 21;

    /** One entry of the block, and its size. */
    public record Item(LogStream stream, long entry, int size) {}

    /** One that was read. */
    record Found(BlockDirectory directory, boolean isCopy) {}

    /** The size of one of its two copies. */
    int size() {
        return HEADER_BYTES
                + items.stream()
                        .mapToInt(item -> ITEM_BYTES + item.stream().topic().length())
                        .sum();
    }

    long blockSize() {
        return 2L * size() + items.stream().mapToLong(Item::size).sum();
    }

    /** The whole block. Its checksums depend on the log's name, so that no payload can pass for a directory. */
    ByteParts around(List<ByteBuffer> entries, String log) {
        List<ByteBuffer> slices = new ArrayList<>();
        slices.add(encode(log, false));
        slices.addAll(entries);
        slices.add(encode(log, true));
        return new ByteParts(slices);
    }

    private ByteBuffer encode(String log, boolean isCopy) {
        byte[] bytes = new byte[size()];
        ByteBuffer out = LittleEndian.wrap(bytes);
        out.putInt(bytes.length)
                .putInt(0)
                .putInt(FORMAT)
                .putLong(number)
                .putInt(overlap)
                .put((byte) (isCopy ? 1 : 0));
        for (Item item : items) {
            byte[] topic = item.stream().topic().getBytes(UTF_8);
            out.put((byte) topic.length)
                    .put(topic)
                    .putLong(item.stream().epoch())
                    .putLong(item.entry())
                    .putInt(item.size());
        }
        return out.putInt(CRC, checksum(log, bytes, 0, bytes.length)).flip();
    }

    private static int checksum(String log, byte[] bytes, int start, int size) {
        CRC32C crc = new CRC32C();
        crc.update(log.getBytes(UTF_8));
        crc.update(bytes, start + CHECKED, size - CHECKED);
        return (int) crc.getValue();
    }

    /** The size that a directory at {@code start} claims to have, or -1 if none can begin there. */
    static int declaredSize(byte[] bytes, int start) {
        boolean possible = bytes.length - start >= HEADER_BYTES
                && LittleEndian.readInt(bytes, start + CHECKED) == FORMAT
                && LittleEndian.readInt(bytes, start) >= HEADER_BYTES;
        return possible ? LittleEndian.readInt(bytes, start) : -1;
    }

    /** Whether the bytes are the start of this block's directory, as a crash leaves it. */
    static boolean isCutShort(byte[] bytes, long number) {
        return bytes.length < HEADER_BYTES
                || (declaredSize(bytes, 0) > bytes.length && LittleEndian.readLong(bytes, NUMBER) == number);
    }

    /** Nothing unless a whole and sound one is at {@code start}. */
    static Optional<Found> parse(String log, byte[] bytes, int start) {
        int size = declaredSize(bytes, start);
        if (size < 0
                || size > bytes.length - start
                || LittleEndian.readInt(bytes, start + CRC) != checksum(log, bytes, start, size)) {
            return Optional.empty();
        }
        ByteBuffer in = LittleEndian.wrap(bytes).position(start + NUMBER);
        long number = in.getLong();
        int overlap = in.getInt();
        List<Item> items = new ArrayList<>();
        for (in.get(); in.position() < start + size; ) {
            byte[] topic = new byte[Byte.toUnsignedInt(in.get())];
            in.get(topic);
            items.add(new Item(new LogStream(new String(topic, UTF_8), in.getLong()), in.getLong(), in.getInt()));
        }
        return Optional.of(new Found(new BlockDirectory(number, overlap, items), bytes[start + IS_COPY] != 0));
    }

    /** The first sound one in the bytes, and where its block starts. That is below 0 if it starts before them. */
    static Optional<Map.Entry<Long, BlockDirectory>> search(String log, byte[] bytes) {
        for (int at = 0; at + HEADER_BYTES <= bytes.length; at++) {
            Found found = parse(log, bytes, at).orElse(null);
            if (found != null) {
                BlockDirectory directory = found.directory();
                return Optional.of(
                        Map.entry(found.isCopy() ? at + directory.size() - directory.blockSize() : at, directory));
            }
        }
        return Optional.empty();
    }

    /** Gives each entry's place, for a block that starts at this position of a file. */
    void forEachPlace(String path, long position, BiConsumer<LogStream, EntryPlace> action) {
        long at = position + size();
        for (Item item : items) {
            action.accept(item.stream(), new EntryPlace(item.entry(), path, Math.toIntExact(at), item.size()));
            at += item.size();
        }
    }
}
