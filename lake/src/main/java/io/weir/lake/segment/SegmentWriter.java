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
import org.jspecify.annotations.Nullable;

/** Writes consecutive batches of one partition as zstd blocks and an index. Closing it unfinished discards it. */
public final class SegmentWriter implements Closeable {
    static final int BLOCK_BYTES = 1 << 20;

    private final StagedOutput out;
    private final BlockCompressor compressor;
    private final int partition;
    private final long firstOffset;
    private final List<SegmentIndex.Block> blocks = new ArrayList<>();
    private final List<Long> latestTimestamps = new ArrayList<>();
    private byte[] buffer = new byte[0];
    private int buffered;
    private long nextOffset;
    private long uncompressedBytes;
    private long blanks;
    private @Nullable IOException failure;
    private boolean closed;

    public SegmentWriter(StagedOutput out, BlockCompressor compressor, int partition, long firstOffset) {
        this.out = out;
        this.compressor = compressor;
        this.partition = partition;
        this.firstOffset = firstOffset;
        this.nextOffset = firstOffset;
        compressor.opened();
    }

    public void write(Batch batch) throws IOException {
        if (batch.partition() != partition || batch.firstOffset() != nextOffset) {
            throw new IllegalStateException("a segment of partition " + partition + " expected offset " + nextOffset
                    + ", and got offset " + batch.firstOffset() + " of partition " + batch.partition());
        }
        throwIfFailed();
        blanks += batch.blanks();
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

    private void buffer(Batch batch) {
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

    /** Takes the next messages as a block of another segment, still compressed. */
    void copy(SegmentIndex.Block block, byte[] compressed, long end, long latestTimestamp) throws IOException {
        if (block.firstOffset() != nextOffset) {
            throw new IllegalStateException("expected offset " + nextOffset + ", and got " + block.firstOffset());
        }
        writeBuffer();
        blocks.add(new SegmentIndex.Block(
                out.position(), compressed.length, block.bytes(), block.firstOffset(), block.firstTimeMicros()));
        latestTimestamps.add(latestTimestamp);
        out.write(compressed);
        nextOffset = end;
    }

    public long uncompressedBytes() {
        return uncompressedBytes;
    }

    public long blanks() {
        return blanks;
    }

    public SegmentRange range() {
        return new SegmentRange(partition, firstOffset, nextOffset - 1);
    }

    public StagedFile finish() throws IOException {
        releaseBuffer();
        throwIfFailed();
        out.write(TimestampIndex.encode(latestTimestamps));
        out.write(new SegmentIndex(partition, nextOffset - 1, blocks).encode());
        return out.finish(Artifact.Kind.SEGMENT, null, null, range().segmentPath(), range().messages());
    }

    /** Another topic's writer may be the caller, so a failure is kept for this one's own. */
    void releaseBuffer() {
        try {
            writeBuffer();
        } catch (IOException e) {
            failure = e;
            buffered = 0;
        }
        dropBuffer();
    }

    private void throwIfFailed() throws IOException {
        if (failure != null) {
            throw failure;
        }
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
            latestTimestamps.add(TimestampIndex.ofBlock(new Frames(bytes, start, length)));
        }
    }

    private void dropBuffer() {
        compressor.released(this, buffer.length);
        buffer = new byte[0];
    }

    @Override
    public void close() throws IOException {
        if (!closed) {
            closed = true;
            dropBuffer();
            compressor.closed();
            out.close();
        }
    }
}
