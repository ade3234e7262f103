package io.weir.lake.segment;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Writes consecutive batches of one partition as zstd blocks and an index. Closing it unfinished discards it. */
public final class SegmentWriter implements Closeable {
    static final int BLOCK_BYTES = 1 << 20;

    private final StagedOutput out;
    private final BlockCompressor compressor;
    private final int partition;
    private final long firstOffset;
    private final List<SegmentIndex.Block> blocks = new ArrayList<>();
    private byte[] buffer = new byte[0];
    private int buffered;
    private long nextOffset;
    private long uncompressedBytes;

    public SegmentWriter(StagedOutput out, BlockCompressor compressor, int partition, long firstOffset) {
        this.out = out;
        this.compressor = compressor;
        this.partition = partition;
        this.firstOffset = firstOffset;
        this.nextOffset = firstOffset;
        compressor.opened(this);
    }

    public void write(Batch batch) throws IOException {
        if (batch.partition() != partition || batch.firstOffset() != nextOffset) {
            throw new IllegalStateException("a segment of partition " + partition + " expected offset " + nextOffset
                    + ", and got offset " + batch.firstOffset() + " of partition " + batch.partition());
        }
        nextOffset = batch.nextOffset();
        uncompressedBytes += batch.length();
        if (buffered + batch.length() > BLOCK_BYTES) {
            writeBuffer();
        }
        boolean endsBlock = compressor.isBlockOfItsOwn(batch.length());
        if (buffered == 0 && endsBlock) {
            writeBlock(batch.bytes(), batch.start(), batch.length());
        } else {
            buffer(batch);
            if (endsBlock) {
                releaseBuffer();
            }
        }
    }

    private void buffer(Batch batch) throws IOException {
        int capacity = buffer.length;
        if (buffered + batch.length() > capacity) {
            buffer = Arrays.copyOf(buffer, Math.max(buffered + batch.length(), Math.min(BLOCK_BYTES, capacity * 2)));
        }
        System.arraycopy(batch.bytes(), batch.start(), buffer, buffered, batch.length());
        buffered += batch.length();
        if (buffer.length > capacity) {
            compressor.grew(this, buffer.length - capacity);
        }
    }

    public long uncompressedBytes() {
        return uncompressedBytes;
    }

    public SegmentRange range() {
        return new SegmentRange(partition, firstOffset, nextOffset - 1);
    }

    public StagedFile finish() throws IOException {
        releaseBuffer();
        out.write(new SegmentIndex(partition, nextOffset - 1, blocks).encode());
        return out.finish(Artifact.Kind.SEGMENT, null, null, range().segmentPath(), range().messages());
    }

    void releaseBuffer() throws IOException {
        writeBuffer();
        dropBuffer();
    }

    private void writeBuffer() throws IOException {
        writeBlock(buffer, 0, buffered);
        buffered = 0;
    }

    private void writeBlock(byte[] bytes, int start, int length) throws IOException {
        Frames first = new Frames(bytes, start, length);
        if (first.next()) {
            long position = out.position();
            int size = compressor.compress(bytes, start, length, out);
            blocks.add(new SegmentIndex.Block(position, size, length, first.offset(), first.ingestedAtMicros()));
        }
    }

    private void dropBuffer() {
        compressor.released(this, buffer.length);
        buffer = new byte[0];
    }

    @Override
    public void close() throws IOException {
        dropBuffer();
        compressor.closed(this);
        out.close();
    }
}
