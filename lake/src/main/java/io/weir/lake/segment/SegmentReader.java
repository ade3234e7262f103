package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Iterator;
import java.util.stream.IntStream;

/** Reads a segment a block at a time, checking every message. It holds only the index, and needs no closing. */
public final class SegmentReader {
    private final Store store;
    private final String path;
    private final SegmentIndex index;

    public SegmentReader(Store store, String path) throws IOException {
        this.store = store;
        this.path = path;
        this.index = SegmentIndex.read(store, path, store.size(path).orElseThrow(() -> new NoSuchFileException(path)));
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
        long end = number + 1 < blockCount() ? index.blocks().get(number + 1).firstOffset() : index.lastOffset() + 1;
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

    /** All the blocks, in order. */
    public BatchReader messages() {
        Iterator<Integer> blocks = IntStream.range(0, blockCount()).iterator();
        return () -> blocks.hasNext() ? read(blocks.next()) : null;
    }

    private CorruptLakeException damaged(long offset) {
        return new CorruptLakeException(path, "is damaged at offset " + offset);
    }
}
