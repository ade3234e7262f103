package io.weir.views.parquet;

import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;

/** The values that a search looks for, each with its place in the list that was given. Integers are held so that they sort as bytes. */
public final class SoughtValues {
    private final Map<ByteBuffer, Integer> places = new HashMap<>();
    private final NavigableSet<byte[]> sorted = new TreeSet<>(Arrays::compareUnsigned);
    private final long[] hashes;

    private SoughtValues(List<byte[]> values) {
        for (int place = 0; place < values.size(); place++) {
            places.putIfAbsent(ByteBuffer.wrap(values.get(place)), place);
        }
        sorted.addAll(values);
        this.hashes = sorted.stream().mapToLong(new XxHash()::hashBytes).toArray();
    }

    public static SoughtValues ofBytes(List<byte[]> values) {
        return new SoughtValues(values);
    }

    /** None may be NULL. */
    public static SoughtValues of(Vector values) {
        return new SoughtValues(IntStream.range(0, values.size())
                .mapToObj(row -> values instanceof BytesVector bytes
                        ? Arrays.copyOfRange(bytes.bytes(), bytes.start(row), bytes.start(row) + bytes.length(row))
                        : sortable(((LongVector) values).get(row)))
                .toList());
    }

    private static byte[] sortable(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value ^ Long.MIN_VALUE).array();
    }

    /** -1 if it is none of them. */
    public int placeOf(byte[] bytes, int start, int length) {
        return places.getOrDefault(ByteBuffer.wrap(bytes, start, length), -1);
    }

    public int placeOf(Vector values, int row) {
        if (values.isNull(row)) {
            return -1;
        }
        return values instanceof BytesVector bytes
                ? placeOf(bytes.bytes(), bytes.start(row), bytes.length(row))
                : placeOf(sortable(((LongVector) values).get(row)), 0, Long.BYTES);
    }

    /** The row groups whose statistics and Bloom filters allow that the column has one of them. */
    public List<RowGroup> candidates(RangeReader source, String path, FileMetaData footer, Field column)
            throws IOException {
        List<RowGroup> groups = new ArrayList<>();
        for (RowGroup group : footer.getRow_groups()) {
            ColumnMetaData chunk = OffsetFilter.chunk(group, column).orElse(null);
            if (chunk != null && isWithinBounds(chunk) && passesFilter(source, path, chunk)) {
                groups.add(group);
            }
        }
        return groups;
    }

    private boolean isWithinBounds(ColumnMetaData chunk) {
        Statistics statistics = chunk.getStatistics();
        if (!statistics.isSetMin_value()) {
            return statistics.getNull_count() < chunk.getNum_values();
        }
        return switch (chunk.getType()) {
            case BYTE_ARRAY -> hasBetween(statistics.getMin_value(), statistics.getMax_value());
            case INT32, INT64 ->
                hasBetween(
                        sortable(OffsetFilter.number(statistics.getMin_value())),
                        sortable(OffsetFilter.number(statistics.getMax_value())));
            default -> true;
        };
    }

    private boolean hasBetween(byte[] least, byte[] greatest) {
        return !sorted.subSet(least, true, greatest, true).isEmpty();
    }

    private boolean passesFilter(RangeReader source, String path, ColumnMetaData chunk) throws IOException {
        if (!chunk.isSetBloom_filter_offset()) {
            return true;
        }
        InputStream stored = new ByteArrayInputStream(
                source.read(path, chunk.getBloom_filter_offset(), chunk.getBloom_filter_length()));
        BlockSplitBloomFilter filter = new BlockSplitBloomFilter(
                stored.readNBytes(Util.readBloomFilterHeader(stored).getNumBytes()));
        return Arrays.stream(hashes).anyMatch(filter::findHash);
    }
}
