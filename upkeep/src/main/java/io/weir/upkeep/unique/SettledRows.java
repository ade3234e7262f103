package io.weir.upkeep.unique;

import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.MappedHashTable;
import io.weir.lake.store.Store;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowIds;
import io.weir.views.parquet.RowReader;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Unique;
import io.weir.views.unique.SupersededRows;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Finds the superseded rows that an erasure leaves as they are, since it takes no row of their keys. Choosing among the kept rows
 * would bring back those whose winners retention has taken.
 */
final class SettledRows {
    private final Store store;
    private final String topic;
    private final List<Field> columns;
    private final RowEncoder encoder;
    private final RowIds ids;
    private final FileMerger.Progress progress;

    SettledRows(Store store, String topic, Table view, FileMerger.Progress progress) {
        Unique unique = requireNonNull(view.unique());
        this.store = store;
        this.topic = topic;
        this.columns = unique.needed(view.columns());
        this.encoder = new RowEncoder(unique, columns);
        this.ids = encoder.ids();
        this.progress = progress;
    }

    /** @param files those of the view, which still hold the messages */
    SupersededRows among(SupersededRows superseded, List<KeptFile> files, RowSet messages) throws IOException {
        RowSelection erased = new RowSelection(messages, true);
        SupersededRows open = new SupersededRows();
        try (MappedHashTable keys = new MappedHashTable(0, 0, (table, slot) -> false)) {
            for (KeptFile file : files) {
                if (erased.overlaps(file.offsets())) {
                    visit(file, erased, (rows, row, key) -> keys.findOrAdd(key.getLong(0), key.getLong(Long.BYTES)));
                }
            }
            for (KeptFile file : files) {
                if (keys.size() > 0 && superseded.countOf(file) > 0) {
                    visit(file, new RowSelection(superseded.of(file), false), (rows, row, key) -> {
                        if (keys.find(key.getLong(0), key.getLong(Long.BYTES)) != MappedHashTable.ABSENT) {
                            open.in(file.folder())
                                    .add(ids.partition(rows, row), ids.offset(rows, row), ids.index(rows, row));
                        }
                    });
                }
            }
        }
        return superseded.removeAll(open);
    }

    private void visit(KeptFile file, RowSelection wanted, Visitor visitor) throws IOException {
        RowReader reader = new ParquetReader(store, file.lakePath(topic), file.bytes(), columns);
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            progress.check();
            for (int row = 0; row < rows.size(); row++) {
                if (wanted.contains(ids.partition(rows, row), ids.offset(rows, row), ids.index(rows, row))) {
                    visitor.visit(rows, row, encoder.hash(rows, row));
                }
            }
        }
    }

    private interface Visitor {
        void visit(RowVector rows, int row, ByteBuffer key) throws IOException;
    }
}
