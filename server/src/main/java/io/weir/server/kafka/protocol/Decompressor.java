package io.weir.server.kafka.protocol;

import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** Gives the records of a compressed batch. No size that the batch declares is believed before there is room for it. */
final class Decompressor {
    /** Java's clients cut snappy into blocks, behind this and two versions. librdkafka sends one bare block. */
    private static final long SNAPPY_STREAM = 0x82534E4150505900L;

    private static final int SNAPPY_HEADER_BYTES = 16;

    /** No block grows more than this. */
    private static final int SNAPPY_RATIO = 32;

    private final IntConsumer room;
    private byte[] plain = new byte[0];
    private int size;

    /** @param room hears of each size before that much is held, and throws to refuse it */
    Decompressor(IntConsumer room) {
        this.room = room;
    }

    ByteBuffer decompress(DefaultRecordBatch batch, ByteBuffer compressed) throws IOException {
        if (batch.compressionType() == CompressionType.SNAPPY) {
            snappy(compressed);
        } else {
            try (InputStream in = batch.recordInputStream(BufferSupplier.NO_CACHING)) {
                byte[] piece = new byte[16 << 10];
                for (int count = in.read(piece); count >= 0; count = in.read(piece)) {
                    grow(count);
                    System.arraycopy(piece, 0, plain, size, count);
                    size += count;
                }
            }
        }
        return ByteBuffer.wrap(plain, 0, size);
    }

    private void snappy(ByteBuffer in) throws IOException {
        if (in.remaining() < SNAPPY_HEADER_BYTES || in.getLong(in.position()) != SNAPPY_STREAM) {
            snappyBlock(in, in.remaining());
            return;
        }
        for (in.position(in.position() + SNAPPY_HEADER_BYTES); in.hasRemaining(); ) {
            snappyBlock(in, in.getInt());
        }
    }

    private void snappyBlock(ByteBuffer in, int length) throws IOException {
        int start = in.position();
        Objects.checkFromIndexSize(start, length, in.limit());
        int declared = ByteUtils.readUnsignedVarint(in);
        if (declared < 0 || declared / SNAPPY_RATIO > length) {
            throw new IOException(
                    "a snappy block of " + length + " bytes declares " + Integer.toUnsignedLong(declared));
        }
        grow(declared);
        size += new SnappyDecompressor()
                .decompress(in.array(), in.arrayOffset() + start, length, plain, size, declared);
        in.position(start + length);
    }

    private void grow(int more) {
        int needed = Math.addExact(size, more);
        room.accept(needed);
        if (needed > plain.length) {
            plain = Arrays.copyOf(plain, Math.max(needed, plain.length + plain.length / 2));
        }
    }
}
