package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.json.MismatchException;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowReader;
import io.weir.views.schema.PayloadDisplay;
import io.weir.views.schema.SchemaSource;
import io.weir.views.type.Table;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.VectorValues;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/** Samples the latest rejects of a topic's views. A file is read once, and only its last row group. One thread at a time. */
final class RejectSamples {
    static final int COUNT = 5;
    static final int PAYLOAD_BYTES = 512;

    private static final int FILES = 32;
    private static final int ENOUGH_REJECTS = 1000;
    private static final int CAUSES = 10;
    private static final int CAUSES_OF_A_FILE = 100;

    private final Store store;
    private final String folder;
    private Map<String, Sample> byFile = Map.of();

    RejectSamples(Store store, String topic) {
        this.store = store;
        this.folder = Layout.topic(topic);
    }

    OfViews read(TopicDefinition topic, Inventory inventory, List<Table> views) throws IOException {
        PayloadDisplay display = new PayloadDisplay(topic, SchemaSource.of(store, topic));
        Map<String, Sample> used = new HashMap<>();
        Map<String, Sample> byView = new HashMap<>();
        for (Table view : views) {
            List<KeptFile> files = inventory.newest(Layout.rejectsFolder(view.view(), view.version())).stream()
                    .filter(file -> file.rows() > 0)
                    .toList();
            List<Sample> samples = new ArrayList<>();
            long counted = 0;
            for (int index = files.size() - 1;
                    index >= 0 && samples.size() < FILES && counted < ENOUGH_REJECTS;
                    index--) {
                KeptFile file = files.get(index);
                Sample known = byFile.get(file.path());
                Sample sample = known == null ? read(file, display) : known;
                used.put(file.path(), sample);
                samples.add(sample);
                counted += file.rows();
            }
            byView.put(Layout.viewFolder(view.view(), view.version()), Sample.of(samples, CAUSES));
        }
        byFile = used;
        return new OfViews(inventory.commit(), byView);
    }

    private Sample read(KeptFile file, PayloadDisplay display) throws IOException {
        try {
            String path = folder + "/" + file.path();
            FileMetaData footer = Footer.read(store, path, file.bytes());
            List<RowGroup> groups = footer.getRow_groups();
            RowReader reader = new ParquetReader(
                    store, path, Footer.with(footer, List.of(groups.get(groups.size() - 1))), Table.REJECTS);
            Sample all = Sample.NONE;
            for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
                List<StatusReport.Reject> last = new ArrayList<>();
                List<StatusReport.RejectCause> causes = new ArrayList<>();
                for (int row = 0; row < rows.size(); row++) {
                    String reason = MismatchException.withoutValues((String) requireNonNull(value(rows, 4, row)));
                    causes.add(new StatusReport.RejectCause((String) value(rows, 3, row), reason, 1));
                    if (row >= rows.size() - COUNT) {
                        last.add(reject(rows, row, display));
                    }
                }
                all = Sample.of(List.of(all, new Sample(last, causes)), CAUSES_OF_A_FILE);
            }
            return all;
        } catch (NoSuchFileException removed) {
            return Sample.NONE;
        }
    }

    private static StatusReport.Reject reject(RowVector rows, int row, PayloadDisplay display) {
        BytesVector payloads = (BytesVector) rows.field(5);
        byte[] stored =
                Arrays.copyOfRange(payloads.bytes(), payloads.start(row), payloads.start(row) + payloads.length(row));
        byte[] shown = display.payload(stored, 0).orElse(stored);
        return new StatusReport.Reject(
                ((Long) requireNonNull(value(rows, 0, row))).intValue(),
                (Long) requireNonNull(value(rows, 1, row)),
                (Instant) requireNonNull(value(rows, 2, row)),
                (String) value(rows, 3, row),
                (String) value(rows, 4, row),
                new String(shown, 0, Math.min(shown.length, PAYLOAD_BYTES), UTF_8),
                shown.length);
    }

    private static @Nullable Object value(RowVector rows, int column, int row) {
        return VectorValues.get(Table.REJECTS.get(column).type(), rows.field(column), row);
    }

    /** As of one commit, by the folder of each view. */
    record OfViews(long commit, Map<String, Sample> byView) {
        static final OfViews NONE = new OfViews(0, Map.of());

        /** None if it may show a message that has been erased since. */
        Sample of(String folder, TopicTotals now) {
            return commit < now.erasedAt() ? Sample.NONE : byView.getOrDefault(folder, Sample.NONE);
        }
    }

    /** The newest rejects first, and the commonest causes. */
    record Sample(List<StatusReport.Reject> latest, List<StatusReport.RejectCause> causes) {
        static final Sample NONE = new Sample(List.of(), List.of());

        static Sample of(List<Sample> parts, int causes) {
            Map<StatusReport.RejectCause, Long> counts = parts.stream()
                    .flatMap(part -> part.causes().stream())
                    .collect(Collectors.groupingBy(
                            cause -> new StatusReport.RejectCause(cause.column(), cause.reason(), 0),
                            LinkedHashMap::new,
                            Collectors.summingLong(StatusReport.RejectCause::count)));
            return new Sample(
                    parts.stream()
                            .flatMap(part -> part.latest().stream())
                            .sorted(Comparator.comparing(StatusReport.Reject::ingestedAt)
                                    .thenComparingLong(StatusReport.Reject::offset)
                                    .reversed())
                            .limit(COUNT)
                            .toList(),
                    counts.entrySet().stream()
                            .map(each -> new StatusReport.RejectCause(
                                    each.getKey().column(), each.getKey().reason(), each.getValue()))
                            .sorted(Comparator.comparingLong(StatusReport.RejectCause::count)
                                    .reversed())
                            .limit(causes)
                            .toList());
        }
    }
}
