package io.weir.views.parquet;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.stream.Collectors;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/**
 * Joins files of a table, under its latest columns. Small row groups are gathered and encoded again, and large ones are copied
 * as they are, which keeps merging cheap under load. A sorted table's rows are all encoded again.
 */
public final class ParquetMergeWriter implements MergeWriter {
    private static final long GROUP_HEAP_BYTES = 64 << 20;

    /** What earlier merges have grown. A small merge would otherwise allocate six times its size. */
    private static final Queue<Reference<WriteMemory>> SPARE = new ArrayBlockingQueue<>(MemoryBudget.MERGES_AT_ONCE);

    private final List<Field> columns;
    private final ParquetSchema schema;
    private final KeptFile like;
    private final @Nullable List<String> sortBy;
    private final @Nullable RowSorter sorter;
    private final long groupBytes;
    /** Of raw messages' key, both among the columns and among the leaves; else -1. */
    private final int key;

    private final WriteMemory memory;
    private final StagedOutput output;
    private final ParquetFile file;
    private RowVector pending;

    public ParquetMergeWriter(
            List<Field> columns, KeptFile like, @Nullable List<String> sortBy, long memoryBytes, Staging staging)
            throws IOException {
        this.columns = columns;
        this.schema = ParquetSchema.of(columns);
        this.like = like;
        this.sortBy = sortBy;
        this.sorter = sortBy == null ? null : new RowSorter(columns, sortBy, memoryBytes / 2);
        // A vector doubles as it grows.
        this.groupBytes = Math.min(GROUP_HEAP_BYTES, memoryBytes / (sortBy == null ? 2 : 4));
        this.key = like.kind() == Artifact.Kind.RAW ? columns.indexOf(RawWriter.KEY) : -1;
        this.memory = Optional.ofNullable(SPARE.poll()).map(Reference::get).orElseGet(() -> new WriteMemory(() -> 0));
        // A vector's capacity counts towards its group's size.
        memory.dropSparesAbove(groupBytes - 1);
        this.pending = memory.vector(columns);
        this.output = staging.create();
        this.file = new ParquetFile(schema, output);
    }

    @Override
    public long append(RangeReader source, String path, long bytes) throws IOException {
        return append(source, path, bytes, new RowSelection(new RowSet(), false));
    }

    /** The same, but it leaves some rows out, which it cannot while it sorts. Returns how many it took. */
    public long append(RangeReader source, String path, long bytes, RowSelection unwanted) throws IOException {
        FileMetaData footer = Footer.read(source, path, bytes);
        boolean sameSchema = footer.getSchema().equals(schema.elements());
        if (!sameSchema && !fieldIds(schema.elements()).containsAll(fieldIds(footer.getSchema()))) {
            throw new IOException(path + " has a column that its table's definition lacks");
        }
        if (sorter != null) {
            return sorter.addAll(new ParquetReader(source, path, footer, columns));
        }
        long rows = 0;
        // Neighbours share a reader, as making one costs more than reading a few hundred rows.
        List<RowGroup> small = new ArrayList<>();
        for (RowGroup group : footer.getRow_groups()) {
            FileMetaData alone = Footer.with(footer, List.of(group));
            if (!unwanted.rows().isEmpty() && RowIds.count(source, path, alone, unwanted) > 0) {
                rows += take(source, path, footer, small);
                rows += add(new RowFilter(
                        new ParquetReader(source, path, alone, columns),
                        columns,
                        (partition, offset, index) -> !unwanted.contains(partition, offset, index)));
            } else if (sameSchema
                    && group.getColumns().get(0).isSetOffset_index_offset()
                    && ParquetFile.isLarge(group.getNum_rows(), group.getTotal_byte_size())) {
                rows += take(source, path, footer, small);
                copy(source, path, alone);
                rows += group.getNum_rows();
            } else {
                small.add(group);
            }
        }
        return rows + take(source, path, footer, small);
    }

    /** Adds the rows of the groups, and empties the list. */
    private long take(RangeReader source, String path, FileMetaData footer, List<RowGroup> groups) throws IOException {
        long rows = groups.isEmpty() ? 0 : add(new ParquetReader(source, path, Footer.with(footer, groups), columns));
        groups.clear();
        return rows;
    }

    private static Set<Integer> fieldIds(List<SchemaElement> elements) {
        return elements.stream().map(SchemaElement::getField_id).collect(Collectors.toSet());
    }

    private void copy(RangeReader source, String path, FileMetaData alone) throws IOException {
        flush();
        RowGroup group = alone.getRow_groups().get(0);
        file.copyRowGroup(source, path, group);
        if (key < 0) {
            return;
        }
        ColumnMetaData keys = group.getColumns().get(key).getMeta_data();
        if (keys.isSetBloom_filter_offset()) {
            file.addBloomFilter(key, source.read(path, keys.getBloom_filter_offset(), keys.getBloom_filter_length()));
            return;
        }
        BloomFilterBuilder filter = new BloomFilterBuilder();
        RowReader reader = new ParquetReader(source, path, alone, List.of(RawWriter.KEY));
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            filter.add((BytesVector) rows.field(0));
        }
        file.addBloomFilter(key, filter.build());
    }

    private long add(RowReader reader) throws IOException {
        long count = 0;
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            pending.addRange(rows, 0, rows.size());
            count += rows.size();
            if (pending.size() >= OpenFile.GROUP_ROWS || pending.heapBytes() >= groupBytes) {
                flush();
            }
        }
        return count;
    }

    private void flush() throws IOException {
        if (pending.size() > 0) {
            file.addRowGroup(memory.encoder().encode(schema.leaves(), pending, true), pending.size(), true);
            if (key >= 0) {
                file.addBloomFilter(
                        key,
                        new BloomFilterBuilder()
                                .add((BytesVector) pending.field(key))
                                .build());
            }
            pending.truncate(0);
            if (pending.heapBytes() >= groupBytes) {
                pending = new RowVector(columns);
            }
        }
    }

    @Override
    public @Nullable List<String> sortBy() {
        return sortBy;
    }

    @Override
    public StagedFile finish() throws IOException {
        if (sorter != null) {
            add(sorter.sorted());
        }
        flush();
        long rows = file.finish().getNum_rows();
        // Only here, as a merge that fails may leave its vector half grown.
        memory.giveBack(pending);
        pending = new RowVector(columns);
        memory.dropSparesAbove(groupBytes - 1);
        boolean unused = SPARE.offer(new SoftReference<>(memory));
        return output.finish(like.kind(), like.view(), like.version(), MergeWriter.newPath(like), rows);
    }

    @Override
    public void close() throws IOException {
        try (output) {
            if (sorter != null) {
                sorter.close();
            }
        }
    }
}
