package io.weir.views.parquet;

import static org.apache.parquet.format.Type.BOOLEAN;
import static org.apache.parquet.format.Type.BYTE_ARRAY;
import static org.apache.parquet.format.Type.DOUBLE;
import static org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.format.Type.FLOAT;
import static org.apache.parquet.format.Type.INT32;
import static org.apache.parquet.format.Type.INT64;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.LogicalTypes;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;

/** A table's columns in Parquet's terms. The physical types are the ones that Iceberg prescribes. */
final class ParquetSchema {
    private static final int MAX_INT_DIGITS = 9;

    /** Each partition of each topic has its tables open, and thousands of copies would fill a small heap. */
    private static final LoadingCache<List<Field>, ParquetSchema> IN_USE =
            CacheBuilder.newBuilder().weakValues().build(CacheLoader.from(ParquetSchema::new));

    private final List<SchemaElement> elements = new ArrayList<>();
    private final List<LeafColumn> leaves = new ArrayList<>();

    static ParquetSchema of(List<Field> columns) {
        return IN_USE.getUnchecked(List.copyOf(columns));
    }

    private ParquetSchema(List<Field> columns) {
        elements.add(new SchemaElement("table").setNum_children(columns.size()));
        addFields(columns, List.of(), List.of());
    }

    /** The tree, depth first, as a footer has it. */
    List<SchemaElement> elements() {
        return elements;
    }

    List<LeafColumn> leaves() {
        return leaves;
    }

    private void addFields(List<Field> fields, List<String> path, List<LeafColumn.Step> steps) {
        for (int index = 0; index < fields.size(); index++) {
            Field field = fields.get(index);
            addField(field, append(path, field.name()), append(steps, new LeafColumn.Step(index, !field.required())));
        }
    }

    private void addField(Field field, List<String> path, List<LeafColumn.Step> steps) {
        SchemaElement element = new SchemaElement(field.name())
                .setField_id(field.id())
                .setRepetition_type(field.required() ? FieldRepetitionType.REQUIRED : FieldRepetitionType.OPTIONAL);
        elements.add(element);
        Type type = field.type();
        if (type instanceof Type.Row row) {
            element.setNum_children(row.fields().size());
            addFields(row.fields(), path, steps);
        } else if (type instanceof Type.ListOf list) {
            annotate(element.setNum_children(1), ConvertedType.LIST, LogicalTypes.LIST);
            addRepeated("list", List.of(list.element()), path, steps);
        } else if (type instanceof Type.MapOf map) {
            annotate(element.setNum_children(1), ConvertedType.MAP, LogicalTypes.MAP);
            addRepeated(
                    "key_value", List.of(map.key(), map.value()), path, append(steps, new LeafColumn.Step(0, false)));
        } else {
            leaves.add(new LeafColumn(
                    path,
                    steps,
                    type,
                    type instanceof Type.Decimal decimal
                            ? decimal(element, decimal)
                            : scalar(element, (Type.Scalar) type)));
        }
    }

    private void addRepeated(String name, List<Field> fields, List<String> path, List<LeafColumn.Step> steps) {
        elements.add(new SchemaElement(name)
                .setRepetition_type(FieldRepetitionType.REPEATED)
                .setNum_children(fields.size()));
        addFields(fields, append(path, name), steps);
    }

    private static SchemaElement scalar(SchemaElement element, Type.Scalar type) {
        TimeUnit micros = TimeUnit.MICROS(new MicroSeconds());
        return switch (type) {
            case BOOLEAN -> element.setType(BOOLEAN);
            case INT -> element.setType(INT32);
            case LONG -> element.setType(INT64);
            case FLOAT -> element.setType(FLOAT);
            case DOUBLE -> element.setType(DOUBLE);
            case BYTES -> element.setType(BYTE_ARRAY);
            case STRING, JSON -> annotate(element.setType(BYTE_ARRAY), ConvertedType.UTF8, LogicalTypes.UTF8);
            case DATE -> annotate(element.setType(INT32), ConvertedType.DATE, LogicalTypes.DATE);
            // The old annotation means a time in UTC, and Presto cannot open a file that has it.
            case TIME -> element.setType(INT64).setLogicalType(LogicalType.TIME(new TimeType(false, micros)));
            case TIMESTAMP ->
                annotate(
                        element.setType(INT64),
                        ConvertedType.TIMESTAMP_MICROS,
                        LogicalType.TIMESTAMP(new TimestampType(true, micros)));
        };
    }

    private static SchemaElement decimal(SchemaElement element, Type.Decimal decimal) {
        if (decimal.fitsLong()) {
            element.setType(decimal.precision() <= MAX_INT_DIGITS ? INT32 : INT64);
        } else {
            int bits = BigInteger.TEN.pow(decimal.precision()).bitLength();
            element.setType(FIXED_LEN_BYTE_ARRAY).setType_length(bits / Byte.SIZE + 1);
        }
        element.setPrecision(decimal.precision()).setScale(decimal.scale());
        return annotate(element, ConvertedType.DECIMAL, LogicalTypes.DECIMAL(decimal.scale(), decimal.precision()));
    }

    private static SchemaElement annotate(SchemaElement element, ConvertedType forOldReaders, LogicalType type) {
        return element.setConverted_type(forOldReaders).setLogicalType(type);
    }

    private static <T> List<T> append(List<T> items, T last) {
        return Stream.concat(items.stream(), Stream.of(last)).toList();
    }
}
