package io.weir.upkeep.unique;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.store.Store;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowReader;
import io.weir.views.parquet.RowSorter;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.Unique;
import io.weir.views.unique.SupersededRows;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Gives a {@link WinnerIndex} the rows of a view's files. It reads only the columns that the choice needs. */
final class IndexFeeder {
    private static final Field FOLDER = new Field(0, "", Type.Scalar.INT, true);

    private final Store store;
    private final String topic;
    private final Unique unique;
    private final List<Field> columns;
    private final LongSupplier sortBytes;

    IndexFeeder(Store store, String topic, Unique unique, List<Field> all, LongSupplier sortBytes) {
        this.store = store;
        this.topic = topic;
        this.unique = unique;
        this.columns = unique.needed(all);
        this.sortBytes = sortBytes;
    }

    WinnerIndex newIndex() throws IOException {
        return new WinnerIndex(unique, columns);
    }

    /** Returns false, and gives it none, if it needs them in order and has already had a later one. */
    boolean feed(WinnerIndex index, List<KeptFile> files, SupersededRows losers, Progress progress) throws IOException {
        if (unique.withinSeconds() != null) {
            return feedInOrder(index, files, losers, progress);
        }
        for (KeptFile file : files) {
            int folder = index.folderNumber(file.folder());
            RowReader reader = open(file);
            for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
                index.addAll(rows, row -> folder, losers);
                progress.advance(rows.size());
            }
        }
        return true;
    }

    private boolean feedInOrder(WinnerIndex index, List<KeptFile> files, SupersededRows losers, Progress progress)
            throws IOException {
        List<Field> withFolder =
                Stream.concat(columns.stream(), Stream.of(FOLDER)).toList();
        try (RowSorter sorter = new RowSorter(withFolder, List.of(Table.INGESTED_AT.name()), sortBytes.getAsLong())) {
            for (KeptFile file : files) {
                int folder = index.folderNumber(file.folder());
                RowReader reader = open(file);
                sorter.addAll(() -> {
                    progress.advance(0);
                    return withFolder(reader.next(), withFolder, folder);
                });
            }
            RowReader sorted = sorter.sorted();
            RowVector rows = sorted.next();
            if (rows.size() > 0
                    && ((LongVector) rows.field(columns.indexOf(Table.INGESTED_AT))).get(0) < index.latestMicros()) {
                return false;
            }
            for (; rows.size() > 0; rows = sorted.next()) {
                LongVector folders = (LongVector) rows.field(columns.size());
                index.addAll(rows, row -> (int) folders.get(row), losers);
                progress.advance(rows.size());
            }
            return true;
        }
    }

    private RowVector withFolder(RowVector rows, List<Field> widened, int folder) {
        RowVector copy = new RowVector(widened);
        for (int column = 0; column < columns.size(); column++) {
            copy.field(column).addRange(rows.field(column), 0, rows.size());
        }
        for (int row = 0; row < rows.size(); row++) {
            ((LongVector) copy.field(columns.size())).add(folder);
            copy.endRow();
        }
        return copy;
    }

    private RowReader open(KeptFile file) throws IOException {
        return new ParquetReader(store, file.lakePath(topic), file.bytes(), columns);
    }

    /** Hears of rows that have been taken, and ends the work by throwing. */
    interface Progress {
        void advance(int rows) throws IOException;
    }
}
