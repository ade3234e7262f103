package io.weir.views;

import static java.util.Objects.requireNonNull;

import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.convert.FormatFamily;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.lint.SampleLint;
import io.weir.views.schema.MessageIndex;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.SchemaSource;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.FailurePolicy;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.VectorValues;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Takes sample messages through a topic's check on publish and its views, and writes nothing. */
public final class DryRun {
    private final PublishValidator validator;
    private final int partitions;
    private final int shown;
    private final List<View> views = new ArrayList<>();
    private final MessageIndex messages;
    private final List<Reject> refusals = new ArrayList<>();
    private final long[] nextOffsets;
    private final long ingestedAtMicros = System.currentTimeMillis() * 1000;
    private long refused;

    /** Everything is counted, and the first {@code shown} rows and rejects of each view are kept. */
    public DryRun(TopicDefinition definition, int maxDepth, int shown) {
        this(definition, SchemaSource.NONE, maxDepth, shown);
    }

    public DryRun(TopicDefinition definition, SchemaSource schemas, int maxDepth, int shown) {
        this.validator = PublishValidator.of(definition, null, maxDepth, schemas);
        this.partitions = definition.partitions();
        this.nextOffsets = new long[partitions];
        this.shown = shown;
        JsonProjection payload = new JsonProjection();
        Tables.of(definition)
                .activeViews()
                .forEach(view -> views.add(
                        new View(view, new ViewRows(view, payload, new PayloadDecoder(definition, schemas)))));
        this.messages = new MessageIndex(definition, schemas, payload, false);
    }

    /** The line is only for naming the message in a reject. */
    public void add(long line, byte[] payload) {
        MessageSlices message = new MessageSlices().set(null, Headers.encode(Map.of()), payload);
        PublishValidator.Refusal refusal = validator.check(message);
        if (refusal != null) {
            refuse(new Reject(line, refusal.field(), refusal.reason()));
            return;
        }
        int partition = message.keyLength() < 0 ? 0 : message.partitionOfKey(partitions);
        Frames frames = new BatchBuilder(partition, 0)
                .add(message)
                .build(nextOffsets[partition]++, ingestedAtMicros)
                .frames();
        if (frames.next() && !views.isEmpty()) {
            messages.moveTo(frames);
            views.forEach(view -> view.add(line, partition, frames));
        }
    }

    /** Counts a message that would be refused on publish. */
    public void refuse(Reject refusal) {
        refused++;
        keep(refusals, refusal);
    }

    /** How many messages would be stored. */
    public long accepted() {
        return LongStream.of(nextOffsets).sum();
    }

    public long refused() {
        return refused;
    }

    public List<Reject> refusals() {
        return List.copyOf(refusals);
    }

    /** For each view, by name. */
    public List<Outcome> outcomes() {
        return views.stream().map(View::outcome).toList();
    }

    /** What the sample shows that the views probably do not mean. */
    public List<String> warnings() {
        return views.stream().flatMap(view -> view.lint.warnings().stream()).toList();
    }

    private <T> void keep(List<T> list, T item) {
        if (list.size() < shown) {
            list.add(item);
        }
    }

    /**
     * A message that was refused or rejected.
     *
     * @param field empty if it is the whole message
     */
    public record Reject(long line, String field, String reason) {}

    /**
     * What a view made of the sample.
     *
     * @param rows with the values that {@link VectorValues} gives, in the order of the table's columns
     * @param hexColumns those whose bytes the messages have as hex
     * @param failure why the view would fail on a segment of these messages
     */
    public record Outcome(
            Table table,
            ViewCounts counts,
            long rowCount,
            List<List<@Nullable Object>> rows,
            Set<String> hexColumns,
            List<Reject> rejects,
            Optional<String> failure) {}

    private final class View {
        private final ViewSpec spec;
        private final ViewRows maker;
        private final SampleLint lint;
        private final List<List<@Nullable Object>> rows = new ArrayList<>();
        private final List<Reject> rejects = new ArrayList<>();
        private final Set<String> folders = new HashSet<>();
        private long kept;
        private long rejected;
        private long rowCount;

        View(ViewSpec spec, ViewRows maker) {
            this.spec = spec;
            this.maker = maker;
            this.lint = new SampleLint(spec);
        }

        void add(long line, int partition, Frames message) {
            try {
                JsonIndex jsonIndex = messages.readFor(spec);
                lint.add(maker.document(jsonIndex));
                long startedAt = System.nanoTime();
                kept += maker.add(jsonIndex, partition, message, () -> checkTime(startedAt)) ? 1 : 0;
            } catch (MismatchException e) {
                rejected++;
                keep(rejects, new Reject(line, e.field(), e.reason()));
            }
            RowVector made = maker.rows();
            for (int row = 0; row < made.size(); row++) {
                if (folders.size() <= spec.policy().maxPartitions()) {
                    folders.add(maker.folder(row));
                }
                if (rows.size() < shown) {
                    Map<?, ?> values = (Map<?, ?>) requireNonNull(
                            VectorValues.get(new Type.Row(maker.table().columns()), made, row));
                    rows.add(new ArrayList<>(values.values()));
                }
            }
            rowCount += made.size();
            maker.clear();
        }

        private void checkTime(long startedAt) {
            if (TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedAt)
                    > spec.policy().maxTimeMillis()) {
                throw new MismatchException("this message alone takes more than limits.max_time");
            }
        }

        Outcome outcome() {
            FailurePolicy policy = spec.policy();
            String failure = null;
            if (policy.failOnError() && rejected > 0) {
                failure = "a message does not convert (on_error: fail)";
            } else if (folders.size() > policy.maxPartitions()) {
                failure = "its rows fall into more than " + policy.maxPartitions()
                        + " partitions (limits.max_partitions)";
            }
            ViewCounts counts = new ViewCounts(
                    spec.version(), kept, accepted() - kept - rejected, rejected, 0, maker.nulled(), null);
            return new Outcome(
                    maker.table(),
                    counts,
                    rowCount,
                    List.copyOf(rows),
                    spec.columns().stream()
                            .filter(column -> column.formats().contains(FormatFamily.HEX))
                            .map(ColumnSpec::name)
                            .collect(Collectors.toSet()),
                    List.copyOf(rejects),
                    Optional.ofNullable(failure));
        }
    }
}
