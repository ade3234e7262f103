package io.weir.sql.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.Store;
import io.weir.lake.task.Pause;
import io.weir.sql.read.RecordBatchReader;
import io.weir.sql.read.RowBatchReader;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.sql.table.TableFile;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.OffsetFilter;
import io.weir.views.parquet.RowFilter;
import io.weir.views.parquet.RowReader;
import io.weir.views.parquet.RowSorter;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.RowOrder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * Reads one split from where it stands. A position counts the rows of row groups that a filter passes over too. When the file is
 * gone, it goes on from the same position in the file that has its rows now.
 */
final class TableSplitReader implements Closeable {
    private static final int SORT_BYTES = 32 << 20;
    private static final int ERASURE_LOOKS = 300;
    private static final long LOOK_AGAIN_MILLIS = 100;

    private final Store store;
    private final ScanSpec scan;
    private final InventoryTracker inventories;
    private final LogSplitReader log;
    private final BiPredicate<FileMetaData, RowGroup> mayMatch;
    private final TableSplit.Rows rows;
    private @Nullable RowSet superseded;
    private TableFile file;
    private @Nullable List<String> fileOrder;
    private @Nullable FileMetaData footer;
    private Iterator<RowGroup> groups = Collections.emptyIterator();
    private @Nullable RowBatchReader batches;
    private @Nullable RowSorter sorter;
    private long read;
    private long done;

    TableSplitReader(
            Store store,
            ScanSpec scan,
            InventoryTracker inventories,
            LogSplitReader log,
            BiPredicate<FileMetaData, RowGroup> mayMatch,
            TableSplit split) {
        this.store = store;
        this.scan = scan;
        this.inventories = inventories;
        this.log = log;
        this.mayMatch = mayMatch;
        this.rows = split.rows();
        this.file = new TableFile(rows.path(), 0, split.fileSize());
        this.fileOrder = rows.sortBy();
        this.done = split.rowsDone();
    }

    /** The position after the rows that {@link #next} has given. */
    long position() {
        return done;
    }

    /** None at the end. */
    List<RowData> next() throws IOException {
        if (superseded == null && rows.superseded() != null) {
            superseded = RowSet.decode(rows.superseded().rows());
        }
        while (true) {
            try {
                List<RowData> batch = nextOfFile();
                int skipped = (int) Math.min(batch.size(), Math.max(0, done - read));
                read += batch.size();
                if (batch.isEmpty() || skipped < batch.size()) {
                    done = Math.max(done, read);
                    return marked(batch.subList(skipped, batch.size()));
                }
            } catch (NoSuchFileException e) {
                if (rows.log() != null) {
                    throw e;
                }
                moveToSuccessor();
            }
        }
    }

    private List<RowData> marked(List<RowData> batch) {
        if (superseded != null && scan.picks()) {
            int partition = scan.columns().indexOf(Table.PARTITION);
            int offset = scan.columns().indexOf(Table.OFFSET);
            int index = scan.columns().indexOf(Table.INDEX);
            for (RowData row : batch) {
                if (superseded.contains(
                        row.getInt(partition), row.getLong(offset), index < 0 ? 0 : row.getInt(index))) {
                    row.setRowKind(WinnerPicker.SUPERSEDED);
                }
            }
        }
        return batch;
    }

    private List<RowData> nextOfFile() throws IOException {
        if (rows.log() != null) {
            if (batches == null && done > 0) {
                checkUnchangedSince(inventories.latest().totals().erasedAt());
            }
            batches = batches == null ? log.open(rows.log()) : batches;
            return batches.next();
        }
        String path = scan.table().lakePath(file.path());
        boolean hasSuperseded = rows.superseded() != null && rows.superseded().inFile() && !scan.picks();
        if (!rows.whole() || !file.path().equals(rows.path()) || hasSuperseded) {
            batches = batches == null ? openFiltered(path) : batches;
            return batches.next();
        }
        if (footer == null) {
            footer = Footer.read(store, path, file.bytes());
            groups = footer.getRow_groups().iterator();
        }
        List<RowData> batch = batches == null ? List.of() : batches.next();
        while (batch.isEmpty() && groups.hasNext()) {
            RowGroup group = groups.next();
            if (read + group.getNum_rows() <= done || !mayMatch.test(footer, group)) {
                read += group.getNum_rows();
            } else {
                batches = RowBatchReader.open(store, path, Footer.with(footer, List.of(group)), scan.columns());
                batch = batches.next();
            }
        }
        return batch;
    }

    private RowBatchReader openFiltered(String path) throws IOException {
        List<String> order = rows.sortBy();
        boolean inOrder = order == null || order.equals(fileOrder);
        // The columns that it was sorted by may be newer than the query.
        LakeTable table = inOrder
                ? scan.table()
                : new LakeTables(store)
                        .find(scan.table().database(), scan.table().name())
                        .orElse(scan.table());
        List<Field> keys = RowOrder.keys(table.columns(), inOrder ? List.of() : requireNonNull(order));
        List<Field> columns = Stream.concat(
                        scan.columns().stream(),
                        keys.stream()
                                .filter(key -> scan.columns().stream().noneMatch(column -> column.id() == key.id())))
                .distinct()
                .toList();
        RowReader filtered = new OffsetFilter(store, path, file.bytes(), columns, rows.offsets());
        RowSet unwanted = superseded;
        if (unwanted != null && !scan.picks()) {
            filtered = new RowFilter(
                    filtered, columns, (partition, offset, index) -> !unwanted.contains(partition, offset, index));
        }
        if (inOrder) {
            return new RecordBatchReader(filtered, scan.columns());
        }
        sorter = new RowSorter(columns, requireNonNull(order), SORT_BYTES);
        sorter.addAll(filtered);
        return new RecordBatchReader(sorter.sorted(), scan.columns());
    }

    private void moveToSuccessor() throws IOException {
        LakeTable table = scan.table();
        OffsetSet offsets = OffsetSet.of(rows.offsets());
        Inventory inventory = afterErasure();
        String folder = rows.superseded() == null
                ? Layout.folderOf(rows.path())
                : rows.superseded().folder();
        KeptFile successor =
                inventory.list(files -> files.liveIn(table.folder()) && offsets.overlapsAny(files.offsets())).stream()
                        .filter(other ->
                                other.folder().equals(folder) && !other.path().equals(file.path()))
                        .filter(other -> rows.offsets().stream().allMatch(OffsetSet.of(other.offsets())::contains))
                        .findAny()
                        .orElseThrow(() -> new CorruptLakeException(
                                table.lakePath(file.path()),
                                "is missing: it was retired after the query began, or it is lost"));
        if (done > 0) {
            checkUnchangedSince(inventory.totals().thinnedAt(table.folder()));
        }
        if (rows.sortBy() == null && successor.sortBy() != null && done > 0) {
            throw new CorruptLakeException(
                    table.lakePath(rows.path()),
                    "is gone, and its rows have been sorted since the query read some of them; start the query anew");
        }
        close();
        file = TableFile.of(successor);
        fileOrder = successor.merged() ? successor.sortBy() : List.of();
        batches = null;
        read = 0;
    }

    /** An erasure deletes a file a moment before its manifest names the successor. */
    private Inventory afterErasure() throws IOException {
        Decisions decisions = new Lake(store).decisions(scan.table().topic());
        Decision last = decisions.last().orElse(null);
        for (int look = 0;
                look < ERASURE_LOOKS
                        && last != null
                        && last.manifest() != null
                        && last.manifest().erased() != null
                        && !decisions.isFinished(last);
                look++) {
            Pause.millis(LOOK_AGAIN_MILLIS);
        }
        return inventories.latest();
    }

    /** A position counts rows, so it is of no use once some may have been taken out. */
    private void checkUnchangedSince(long thinnedAt) throws IOException {
        if (rows.commit() != null && thinnedAt > rows.commit()) {
            throw new IOException("rows of " + scan.table().folder() + " were erased while the query was reading "
                    + rows.path() + "; start the query anew");
        }
    }

    @Override
    public void close() throws IOException {
        if (sorter != null) {
            sorter.close();
        }
    }
}
