package io.weir.sql.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowReader;
import io.weir.views.parquet.TableWriter;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.roaringbitmap.RoaringBitmap;

/** The content of one of Iceberg's position delete files: rows by their places in the files of one partition folder. */
final class PositionDeletes {
    private static final List<Field> COLUMNS = List.of(
            new Field(
                    MetadataColumns.DELETE_FILE_PATH.fieldId(),
                    MetadataColumns.DELETE_FILE_PATH.name(),
                    Type.Scalar.STRING,
                    true),
            new Field(
                    MetadataColumns.DELETE_FILE_POS.fieldId(),
                    MetadataColumns.DELETE_FILE_POS.name(),
                    Type.Scalar.LONG,
                    true));
    private static final long WRITE_BYTES = 16 << 20;
    private static final int BATCH_ROWS = 1024;

    /** By the data file's path from the topic's folder, in the order that Iceberg asks for. */
    private final NavigableMap<String, RoaringBitmap> byFile = new TreeMap<>();

    void add(String path, RoaringBitmap positions) {
        if (!positions.isEmpty()) {
            byFile.computeIfAbsent(path, key -> new RoaringBitmap()).or(positions);
        }
    }

    void addAll(PositionDeletes others) {
        others.byFile.forEach(this::add);
    }

    void forget(Collection<String> paths) {
        paths.forEach(byFile::remove);
    }

    long size() {
        return byFile.values().stream()
                .mapToLong(RoaringBitmap::getLongCardinality)
                .sum();
    }

    long sizeIn(String path) {
        return byFile.getOrDefault(path, new RoaringBitmap()).getLongCardinality();
    }

    /** It must not be empty. */
    DeleteFile write(Store store, LakeTable table, Partitioning partitioning, PendingTableMetadata pending)
            throws IOException {
        Staging staging = Staging.inPlace(store, pending.deletesFolder(), ".parquet");
        StagedFile file;
        try (TableWriter writer = new TableWriter(
                COLUMNS, Artifact.Kind.SUPERSEDED, null, null, "", staging, new WriteMemory(() -> WRITE_BYTES))) {
            RowVector rows = new RowVector(COLUMNS);
            for (Map.Entry<String, RoaringBitmap> entry : byFile.entrySet()) {
                byte[] location = location(store, table, entry.getKey());
                for (int position : entry.getValue()) {
                    ((BytesVector) rows.field(0)).add(location, 0, location.length);
                    ((LongVector) rows.field(1)).add(position);
                    rows.endRow();
                    if (rows.size() == BATCH_ROWS) {
                        writer.add("", rows, 0, rows.size());
                        rows.truncate(0);
                    }
                }
            }
            writer.add("", rows, 0, rows.size());
            file = writer.finish(new SegmentRange(0, 0, 0)).get(0);
        }
        String location = AbsoluteLocations.of(store, file.stagedPath());
        pending.wrote(location);
        staging.awaitFinished();
        // With these bounds, an engine opens it only for the data files that it may concern.
        int id = COLUMNS.get(0).id();
        FileMetadata.Builder builder = FileMetadata.deleteFileBuilder(partitioning.spec())
                .ofPositionDeletes()
                .withPath(location)
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(file.artifact().bytes())
                .withMetrics(new Metrics(
                        size(),
                        null,
                        null,
                        null,
                        null,
                        Map.of(id, ByteBuffer.wrap(location(store, table, byFile.firstKey()))),
                        Map.of(id, ByteBuffer.wrap(location(store, table, byFile.lastKey())))));
        return partitioning.spec().isPartitioned()
                ? builder.withPartition(partitioning.of(byFile.firstKey())).build()
                : builder.build();
    }

    private static byte[] location(Store store, LakeTable table, String path) {
        return AbsoluteLocations.of(store, table.lakePath(path)).getBytes(UTF_8);
    }

    /** Adds what a stored file holds. */
    void read(Store store, DeleteFile file, PendingTableMetadata stored) throws IOException {
        RowReader reader = new ParquetReader(
                store,
                file.location().substring(AbsoluteLocations.of(store, "").length()),
                file.fileSizeInBytes(),
                COLUMNS);
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            BytesVector paths = (BytesVector) rows.field(0);
            for (int row = 0; row < rows.size(); row++) {
                byFile.computeIfAbsent(
                                stored.pathInTopic(
                                        new String(paths.bytes(), paths.start(row), paths.length(row), UTF_8)),
                                key -> new RoaringBitmap())
                        .add((int) ((LongVector) rows.field(1)).get(row));
            }
        }
    }
}
