package io.weir.views.type;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The shape of one version of a view, as its Parquet files have it.
 *
 * @param columns all of them, {@code _partition}, {@code _offset} and {@code _ingested_at} included
 * @param sortBy the columns by which merged files are sorted
 */
public record Table(
        String view,
        int version,
        List<Field> columns,
        List<PartitionField> partitioning,
        List<String> sortBy,
        @Nullable EventTime eventTime,
        @Nullable Unique unique) {
    public static final Field PARTITION = new Field(1, "_partition", Type.Scalar.INT, true);
    public static final Field OFFSET = new Field(2, "_offset", Type.Scalar.LONG, true);
    public static final Field INGESTED_AT = new Field(3, "_ingested_at", Type.Scalar.TIMESTAMP, true);

    /** Only a view with {@code explode} has it. */
    public static final Field INDEX = new Field(4, "_index", Type.Scalar.INT, true);

    /** The columns of every view's rejects. {@code column} is NULL where no one column is at fault. */
    public static final List<Field> REJECTS = List.of(
            PARTITION,
            OFFSET,
            INGESTED_AT,
            new Field(4, "column", Type.Scalar.STRING, false),
            new Field(5, "reason", Type.Scalar.STRING, true),
            new Field(6, "payload", Type.Scalar.BYTES, true));
}
