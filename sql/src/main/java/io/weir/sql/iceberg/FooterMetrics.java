package io.weir.sql.iceberg;

import io.weir.sql.table.LakeTable;
import io.weir.views.parquet.Footer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Statistics;

/** Turns the statistics of a file's row groups into Iceberg's for the file. */
public final class FooterMetrics {
    private final Map<Integer, Long> sizes = new HashMap<>();
    private final Map<Integer, Long> values = new HashMap<>();
    private final Map<Integer, Long> nulls = new HashMap<>();
    private final Map<Integer, Long> nans = new HashMap<>();
    private final Map<Integer, ByteBuffer> lower = new HashMap<>();
    private final Map<Integer, ByteBuffer> upper = new HashMap<>();

    private FooterMetrics() {}

    /** Tells, from its statistics, whether a row group of a file with this footer can hold a row that passes the filter. */
    public static BiPredicate<FileMetaData, RowGroup> mayMatch(LakeTable table, Expression filter) {
        if (filter.op() == Expression.Operation.TRUE) {
            return (footer, group) -> true;
        }
        Schema schema = IcebergTypes.schema(table.columns());
        InclusiveMetricsEvaluator evaluator = new InclusiveMetricsEvaluator(schema, filter);
        return (footer, group) -> evaluator.eval(DataFiles.builder(PartitionSpec.unpartitioned())
                .withPath("group.parquet")
                .withFileSizeInBytes(group.getTotal_compressed_size())
                .withMetrics(of(schema, Footer.with(footer, List.of(group))))
                .build());
    }

    static Metrics of(Schema schema, FileMetaData footer) {
        FooterMetrics all = new FooterMetrics();
        List<SchemaElement> leaves =
                footer.getSchema().stream().filter(SchemaElement::isSetType).toList();
        for (int index = 0; index < leaves.size(); index++) {
            int leaf = index;
            int id = leaves.get(leaf).getField_id();
            List<ColumnMetaData> chunks = footer.getRow_groups().stream()
                    .map(group -> group.getColumns().get(leaf).getMeta_data())
                    .toList();
            chunks.forEach(chunk -> all.sizes.merge(id, chunk.getTotal_compressed_size(), Long::sum));
            // Only what lies in no list or map has an accessor, and only that can be filtered on.
            if (schema.accessorForField(id) != null) {
                all.addColumn(id, schema.findType(id).asPrimitiveType(), chunks);
            }
        }
        return new Metrics(footer.getNum_rows(), all.sizes, all.values, all.nulls, all.nans, all.lower, all.upper);
    }

    private void addColumn(int id, Type.PrimitiveType type, List<ColumnMetaData> chunks) {
        List<Object> bounds = new ArrayList<>();
        boolean bounded = true;
        for (ColumnMetaData chunk : chunks) {
            Statistics statistics = chunk.getStatistics();
            values.merge(id, chunk.getNum_values(), Long::sum);
            nulls.merge(id, statistics.getNull_count(), Long::sum);
            if (statistics.isSetMin_value()) {
                bounds.add(value(type, chunk, statistics.getMin_value()));
                bounds.add(value(type, chunk, statistics.getMax_value()));
            } else {
                bounded &= statistics.getNull_count() == chunk.getNum_values();
            }
        }
        if (bounded && !bounds.isEmpty()) {
            Comparator<Object> order = Comparators.forType(type);
            lower.put(id, Conversions.toByteBuffer(type, Collections.min(bounds, order)));
            upper.put(id, Conversions.toByteBuffer(type, Collections.max(bounds, order)));
            if (type instanceof Types.FloatType || type instanceof Types.DoubleType) {
                // The writer gives no bounds where there is a NaN.
                nans.put(id, 0L);
            }
        }
    }

    /** Iceberg stores a bound as Parquet does, but for short decimals. */
    private static Object value(Type type, ColumnMetaData chunk, byte[] plain) {
        ByteBuffer bytes = ByteBuffer.wrap(plain).order(ByteOrder.LITTLE_ENDIAN);
        if (type instanceof Types.DecimalType decimal) {
            return switch (chunk.getType()) {
                case INT32 -> BigDecimal.valueOf(bytes.getInt(), decimal.scale());
                case INT64 -> BigDecimal.valueOf(bytes.getLong(), decimal.scale());
                default -> new BigDecimal(new BigInteger(plain), decimal.scale());
            };
        }
        Object value = Conversions.fromByteBuffer(type, bytes);
        return value instanceof CharSequence text ? text.toString() : value;
    }
}
