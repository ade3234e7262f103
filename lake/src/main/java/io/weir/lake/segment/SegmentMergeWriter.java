package io.weir.lake.segment;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.store.RangeReader;
import java.io.IOException;
import java.util.List;

/** Joins consecutive segments. Small blocks are gathered and compressed again, and large ones are copied as they are. */
public final class SegmentMergeWriter implements MergeWriter {
    private static final int COPIED_BLOCK_BYTES = 128 << 10;

    private final SegmentWriter writer;

    public SegmentMergeWriter(SegmentRange first, Staging staging) throws IOException {
        writer = new SegmentWriter(
                staging.create(), new BlockCompressor(() -> Integer.MAX_VALUE), first.partition(), first.firstOffset());
    }

    @Override
    public long append(RangeReader source, String path, long bytes) throws IOException {
        SegmentReader reader = new SegmentReader(source, path, bytes);
        List<SegmentIndex.Block> blocks = reader.index().blocks();
        long[] latest = reader.latestTimestamps();
        for (int number = 0; number < blocks.size(); number++) {
            SegmentIndex.Block block = blocks.get(number);
            if (block.bytes() >= COPIED_BLOCK_BYTES) {
                writer.copy(
                        block,
                        source.read(path, block.position(), block.compressedBytes()),
                        reader.endOf(number),
                        latest[number]);
            } else {
                writer.write(reader.read(number));
            }
        }
        return reader.index().lastOffset() + 1 - blocks.get(0).firstOffset();
    }

    @Override
    public StagedFile finish() throws IOException {
        StagedFile file = writer.finish();
        return new StagedFile(
                file.stagedPath(),
                file.artifact().withPath(Layout.MERGED + file.artifact().path()));
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
