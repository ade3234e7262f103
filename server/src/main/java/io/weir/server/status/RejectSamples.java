package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowReader;
import io.weir.views.type.Table;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.VectorValues;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/** Samples the latest rejects of a topic's views. A file is read once, and only its last row group. One thread at a time. */
final class RejectSamples {
    static final int COUNT = 5;
    static final int PAYLOAD_BYTES = 512;

    private final Store store;
    private final String folder;
    private Map<String, List<StatusReport.Reject>> byFile = Map.of();

    RejectSamples(Store store, String topic) {
        this.store = store;
        this.folder = Layout.topic(topic);
    }

    /** For each view's name, the newest first. */
    Map<String, List<StatusReport.Reject>> read(Inventory inventory, List<Table> views) throws IOException {
        Map<String, List<StatusReport.Reject>> used = new HashMap<>();
        Map<String, List<StatusReport.Reject>> byView = new HashMap<>();
        for (Table view : views) {
            List<KeptFile> files = inventory.newest(Layout.rejectsFolder(view.view(), view.version()));
            List<StatusReport.Reject> samples = new ArrayList<>();
            for (int index = files.size() - 1; index >= 0 && samples.size() < COUNT; index--) {
                KeptFile file = files.get(index);
                List<StatusReport.Reject> known = byFile.get(file.path());
                List<StatusReport.Reject> rows = known == null ? read(file) : known;
                used.put(file.path(), rows);
                samples.addAll(rows);
            }
            byView.put(
                    view.view(),
                    samples.stream()
                            .sorted(Comparator.comparing(StatusReport.Reject::ingestedAt)
                                    .thenComparingLong(StatusReport.Reject::offset)
                                    .reversed())
                            .limit(COUNT)
                            .toList());
        }
        byFile = used;
        return byView;
    }

    private List<StatusReport.Reject> read(KeptFile file) throws IOException {
        try {
            String path = folder + "/" + file.path();
            FileMetaData footer = Footer.read(store, path, file.bytes());
            List<RowGroup> groups = footer.getRow_groups();
            RowReader reader = new ParquetReader(
                    store, path, Footer.with(footer, List.of(groups.get(groups.size() - 1))), Table.REJECTS);
            List<StatusReport.Reject> last = new ArrayList<>();
            for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
                for (int row = Math.max(0, rows.size() - COUNT); row < rows.size(); row++) {
                    last.add(reject(rows, row));
                }
            }
            return List.copyOf(last.subList(Math.max(0, last.size() - COUNT), last.size()));
        } catch (NoSuchFileException removed) {
            return List.of();
        }
    }

    private static StatusReport.Reject reject(RowVector rows, int row) {
        BytesVector payloads = (BytesVector) rows.field(5);
        int length = payloads.length(row);
        return new StatusReport.Reject(
                ((Long) requireNonNull(value(rows, 0, row))).intValue(),
                (Long) requireNonNull(value(rows, 1, row)),
                (Instant) requireNonNull(value(rows, 2, row)),
                (String) value(rows, 3, row),
                (String) value(rows, 4, row),
                new String(payloads.bytes(), payloads.start(row), Math.min(length, PAYLOAD_BYTES), UTF_8),
                length);
    }

    private static @Nullable Object value(RowVector rows, int column, int row) {
        return VectorValues.get(Table.REJECTS.get(column).type(), rows.field(column), row);
    }
}
