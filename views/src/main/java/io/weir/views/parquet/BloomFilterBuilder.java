package io.weir.views.parquet;

import io.weir.views.vector.BytesVector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.format.BloomFilterAlgorithm;
import org.apache.parquet.format.BloomFilterCompression;
import org.apache.parquet.format.BloomFilterHash;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.SplitBlockAlgorithm;
import org.apache.parquet.format.Uncompressed;
import org.apache.parquet.format.Util;

/** Makes Parquet's Bloom filter of one chunk of bytes, sized for its distinct values. */
final class BloomFilterBuilder {
    private static final double FALSE_POSITIVES = 0.01;

    private final XxHash hash = new XxHash();
    private final LongStream.Builder hashes = LongStream.builder();

    BloomFilterBuilder add(BytesVector values) {
        for (int row = 0; row < values.size(); row++) {
            if (!values.isNull(row)) {
                hashes.add(hash.hashByteBuffer(ByteBuffer.wrap(values.bytes(), values.start(row), values.length(row))));
            }
        }
        return this;
    }

    /** With its header. */
    byte[] build() throws IOException {
        long[] all = hashes.build().sorted().toArray();
        long distinct = 1
                + IntStream.range(1, all.length)
                        .filter(index -> all[index] != all[index - 1])
                        .count();
        BlockSplitBloomFilter filter = new BlockSplitBloomFilter(
                BlockSplitBloomFilter.optimalNumOfBits(distinct, FALSE_POSITIVES) / Byte.SIZE);
        Arrays.stream(all).forEach(filter::insertHash);
        GrowableBuffer out = new GrowableBuffer();
        Util.writeBloomFilterHeader(
                new BloomFilterHeader(
                        filter.getBitsetSize(),
                        BloomFilterAlgorithm.BLOCK(new SplitBlockAlgorithm()),
                        BloomFilterHash.XXHASH(new org.apache.parquet.format.XxHash()),
                        BloomFilterCompression.UNCOMPRESSED(new Uncompressed())),
                out);
        filter.writeTo(out);
        return out.copy();
    }
}
