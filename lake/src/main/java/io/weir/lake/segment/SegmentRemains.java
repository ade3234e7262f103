package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.store.RangeStream;
import io.weir.lake.store.Store;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a damaged segment that still match their checksums, with gaps where others were. It finds the blocks
 * by zstd's magic number, as the index may be what is damaged.
 */
public final class SegmentRemains implements BatchReader {
    private static final int ZSTD_MAGIC = 0x28B52FFD;
    private static final int ZSTD_HEADER_BYTES = 18;
    private static final int MAX_BLOCK_BYTES = 257 << 20;
    private static final int PIECE_BYTES = 16 << 10;

    private final Store store;
    private final String path;
    private final SegmentRange range;
    private final long fileBytes;
    private final InputStream search;
    private long searched;
    private byte[] block = {};
    private int at;
    private long nextOffset;

    /** A file that is missing has none. */
    public SegmentRemains(Store store, String path, SegmentRange range) throws IOException {
        this.store = store;
        this.path = path;
        this.range = range;
        this.fileBytes = store.size(path).orElse(0);
        this.search = RangeStream.open(store, path, 0, fileBytes);
        this.nextOffset = range.firstOffset();
    }

    @Override
    public @Nullable Batch next() throws IOException {
        do {
            for (; at <= block.length - Frames.OVERHEAD; at++) {
                long first = Frames.offsetAt(block, at);
                if (first >= nextOffset
                        && first <= range.lastOffset()
                        && new Frames(block, at, block.length - at).nextIntact()) {
                    return run(first);
                }
            }
        } while (nextBlock());
        return null;
    }

    private Batch run(long first) {
        int start = at;
        nextOffset = first;
        Frames frames = new Frames(block, at, block.length - at);
        while (nextOffset <= range.lastOffset() && frames.nextIntact() && frames.offset() == nextOffset) {
            nextOffset++;
            at = frames.frameEnd();
        }
        return new Batch(range.partition(), first, (int) (nextOffset - first), block, start, at - start);
    }

    private boolean nextBlock() throws IOException {
        for (int lastFour = 0; lastFour != ZSTD_MAGIC; searched++) {
            if (searched == fileBytes) {
                return false;
            }
            lastFour = lastFour << Byte.SIZE | search.read();
        }
        long start = searched - Integer.BYTES;
        long size =
                Zstd.getFrameContentSize(store.read(path, start, (int) Math.min(ZSTD_HEADER_BYTES, fileBytes - start)));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (InputStream in = new ZstdInputStreamNoFinalizer(RangeStream.open(store, path, start, fileBytes - start))) {
            byte[] piece = new byte[PIECE_BYTES];
            for (int count = 0; count >= 0 && out.size() < Math.min(size, MAX_BLOCK_BYTES); ) {
                count = in.read(piece, 0, (int) Math.min(piece.length, size - out.size()));
                out.write(piece, 0, Math.max(0, count));
            }
        } catch (ZstdIOException damage) {
            // What came out before it is checked like the rest.
        }
        block = out.toByteArray();
        at = 0;
        return true;
    }
}
