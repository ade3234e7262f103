package io.weir.lake.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/**
 * A hash table outside the heap, in a local file with no name, which the system keeps in memory as far as it can. A key is two
 * longs, and a value is a fixed number of them. One thread uses it.
 */
public final class MappedHashTable implements Closeable {
    public static final long ABSENT = -1;

    private static final int KEY_WORDS = 2;
    private static final int MIN_SLOTS = 1 << 10;
    private static final double MAX_LOAD = 0.75;
    /** One mapping has fewer than 2 GiB. */
    private static final int MAPPING_BITS = 22;

    private static final long MAPPING_SLOTS = 1L << MAPPING_BITS;

    private final int slotWords;
    private final Expiry expiry;
    private FileChannel file;
    private LongBuffer[] mappings;
    private long slots;
    private long size;

    /** So that the compiler keeps the loads. */
    @SuppressWarnings("UnusedVariable")
    private long prefetched;

    /** @param expected how many keys it takes before it first grows */
    public MappedHashTable(int valueWords, long expected, Expiry expiry) throws IOException {
        this.slotWords = KEY_WORDS + valueWords;
        this.expiry = expiry;
        this.slots = Math.max(MIN_SLOTS, (long) (expected / MAX_LOAD) + 2);
        this.file = LocalFiles.temporary();
        this.mappings = new LongBuffer[(int) ((slots + MAPPING_SLOTS - 1) >>> MAPPING_BITS)];
        try {
            map();
        } catch (IOException e) {
            file.close();
            throw new IOException(
                    "cannot make an index of " + bytes() + " bytes in java.io.tmpdir: " + e.getMessage(), e);
        }
    }

    private void map() throws IOException {
        // Written out, so that a full disk shows here, and not as a fault in the middle of some later access.
        ByteBuffer zeros = ByteBuffer.allocate(LocalFiles.TRANSFER_BYTES);
        for (long left = bytes(); left > 0; left -= zeros.capacity()) {
            LocalFiles.append(file, zeros.limit((int) Math.min(left, zeros.capacity())));
        }
        long mappingBytes = MAPPING_SLOTS * slotWords * Long.BYTES;
        for (int index = 0; index < mappings.length; index++) {
            long start = index * mappingBytes;
            mappings[index] = file.map(FileChannel.MapMode.READ_WRITE, start, Math.min(mappingBytes, bytes() - start))
                    .order(ByteOrder.nativeOrder())
                    .asLongBuffer();
        }
    }

    public long size() {
        return size;
    }

    public long bytes() {
        return slots * slotWords * Long.BYTES;
    }

    /**
     * The key's slot, or {@link #ABSENT}.
     *
     * @param hash evenly spread. Its lowest bit is ignored
     */
    public long find(long hash, long rest) {
        long slot = probe(hash, rest);
        return word(slot, 0) == 0 ? ABSENT : slot;
    }

    /** The key's slot, whose value is all zeros if it is new. It holds until the next call. */
    public long findOrAdd(long hash, long rest) throws IOException {
        if (size >= slots * MAX_LOAD) {
            resize();
        }
        long slot = probe(hash, rest);
        if (word(slot, 0) == 0) {
            setWord(slot, 0, hash | 1);
            setWord(slot, 1, rest);
            size++;
        }
        return slot;
    }

    /** Loads these keys' slots into the processor's cache. Loads that do not wait for each other overlap, and later ones would not. */
    public void prefetch(long[] hashes, int count) {
        long sum = 0;
        for (int index = 0; index < count; index++) {
            sum += word(home(hashes[index]), 0) + word(home(hashes[index]), slotWords - 1);
        }
        prefetched = sum;
    }

    public long get(long slot, int index) {
        return word(slot, KEY_WORDS + index);
    }

    public void put(long slot, int index, long value) {
        setWord(slot, KEY_WORDS + index, value);
    }

    /** Slots are in the order of their hashes, so a resize reads and writes in sequence. */
    private long home(long hash) {
        return Math.multiplyHigh(hash >>> 1, slots << 1);
    }

    private long probe(long hash, long rest) {
        long slot = home(hash);
        while (word(slot, 0) != 0 && (word(slot, 0) != (hash | 1) || word(slot, 1) != rest)) {
            slot = slot + 1 == slots ? 0 : slot + 1;
        }
        return slot;
    }

    private void resize() throws IOException {
        LongPredicate kept = slot -> word(slot, 0) != 0 && !expiry.isExpired(this, slot);
        MappedHashTable next = new MappedHashTable(
                slotWords - KEY_WORDS,
                2 * LongStream.range(0, slots).filter(kept).count(),
                expiry);
        for (long slot = 0; slot < slots; slot++) {
            if (kept.test(slot)) {
                long target = next.findOrAdd(word(slot, 0), word(slot, 1));
                for (int index = KEY_WORDS; index < slotWords; index++) {
                    next.setWord(target, index, word(slot, index));
                }
            }
        }
        close();
        file = next.file;
        mappings = next.mappings;
        slots = next.slots;
        size = next.size;
    }

    private long word(long slot, int index) {
        return mappings[(int) (slot >>> MAPPING_BITS)].get((int) (slot & MAPPING_SLOTS - 1) * slotWords + index);
    }

    private void setWord(long slot, int index, long value) {
        mappings[(int) (slot >>> MAPPING_BITS)].put((int) (slot & MAPPING_SLOTS - 1) * slotWords + index, value);
    }

    @Override
    public void close() {
        mappings = new LongBuffer[0];
        try (FileChannel closing = file) {
            // A mapping would keep the file's space until it is collected.
            closing.truncate(0);
        } catch (IOException stillMapped) {
            // Then it does.
        }
    }

    /** Tells the entries that are of no more use. They are dropped when the table is full. */
    public interface Expiry {
        boolean isExpired(MappedHashTable table, long slot);
    }
}
