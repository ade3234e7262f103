package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.store.RangeReader;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

/** Reads a segment a block at a time, checking every message. It holds only the index, and needs no closing. */
public final class SegmentReader {
    private final RangeReader store;
    private final String path;
    private final long fileBytes;
    private final SegmentIndex index;

    public SegmentReader(Store store, String path) throws IOException {
        this(store, path, store.size(path).orElseThrow(() -> new NoSuchFileException(path)));
    }

    SegmentReader(RangeReader store, String path, long bytes) throws IOException {
        this.store = store;
        this.path = path;
        this.fileBytes = bytes;
        this.index = SegmentIndex.read(store, path, bytes);
    }

    public SegmentIndex index() {
        return index;
    }

    public int blockCount() {
        return index.blocks().size();
    }

    /** The number of the block that holds an offset of this segment. */
    public int blockOf(long offset) {
        int block = 0;
        while (block + 1 < blockCount() && index.blocks().get(block + 1).firstOffset() <= offset) {
            block++;
        }
        return block;
    }

    /** The messages of one block, counted from 0. */
    public Batch read(int number) throws IOException {
        SegmentIndex.Block block = index.blocks().get(number);
        long end = endOf(number);
        byte[] bytes;
        try {
            bytes = Zstd.decompress(store.read(path, block.position(), block.compressedBytes()), block.bytes());
        } catch (ZstdException e) {
            throw damaged(block.firstOffset());
        }
        long offset = block.firstOffset();
        for (Frames frames = new Frames(bytes, 0, bytes.length); offset < end; offset++) {
            if (!frames.nextIntact() || frames.offset() != offset) {
                throw damaged(offset);
            }
        }
        return new Batch(
                index.partition(), block.firstOffset(), (int) (end - block.firstOffset()), bytes, 0, bytes.length);
    }

    long[] latestTimestamps() throws IOException {
        return TimestampIndex.read(store, path, fileBytes, index);
    }

    /** The offsets of the blocks that may have a message with this {@linkplain Frames#timestampMillis timestamp} or a later one. */
    public List<SegmentRange> blocksReaching(long timestampMillis) throws IOException {
        long[] latest = latestTimestamps();
        return IntStream.range(0, latest.length)
                .filter(block -> latest[block] == TimestampIndex.INGEST_ONLY
                        ? block + 1 == latest.length
                                || index.blocks().get(block + 1).firstTimeMicros() / 1000 >= timestampMillis
                        : latest[block] >= timestampMillis)
                .mapToObj(this::rangeOf)
                .toList();
    }

    public SegmentRange rangeOf(int block) {
        return new SegmentRange(index.partition(), index.blocks().get(block).firstOffset(), endOf(block) - 1);
    }

    /** The offset after a block's last. */
    long endOf(int number) {
        return number + 1 < blockCount() ? index.blocks().get(number + 1).firstOffset() : index.lastOffset() + 1;
    }

    /** All the blocks, in order. */
    public BatchReader messages() {
        return messages(0, Long.MAX_VALUE - 1);
    }

    /** Those from one offset to another, both included. */
    public BatchReader messages(long first, long last) {
        Iterator<Integer> blocks =
                IntStream.rangeClosed(blockOf(first), blockOf(last)).iterator();
        BatchReader whole = () -> blocks.hasNext() ? read(blocks.next()) : null;
        return whole.between(first, last);
    }

    private CorruptLakeException damaged(long offset) {
        return new CorruptLakeException(path, "is damaged at offset " + offset);
    }
}
