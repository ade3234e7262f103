package io.weir.server.status;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import io.weir.views.type.Table;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Reads what the lake knows of one topic, and remembers enough that the next reading is cheap. */
final class TopicStatusReader {
    /** Counting goes on after this, and the reading says how far it has come. */
    private static final Duration COUNTING = Duration.ofSeconds(2);

    private final Lake lake;
    private final String topic;
    private final InventoryTracker tracker;
    private final RejectSamples samples;
    private final BackgroundLookup<Long> totals;
    private final BackgroundLookup<Reading> reading;
    private final BackgroundLookup<RejectSamples.OfViews> rejects;
    private volatile long knownEntries;
    private volatile @Nullable TopicDefinition definition;
    private List<Table> views = List.of();
    private Map.@Nullable Entry<Long, Instant> oldest;

    TopicStatusReader(Lake lake, String topic, Executor reads, Executor counts) {
        this.lake = lake;
        this.topic = topic;
        this.tracker = lake.inventory(topic);
        this.samples = new RejectSamples(lake.store(), topic);
        this.totals = new BackgroundLookup<>(counts, () -> tracker.latest().commit());
        this.reading = new BackgroundLookup<>(reads, this::read);
        this.rejects = new BackgroundLookup<>(reads, this::sample);
    }

    /** Knowing where the log ends saves a search of it when all is committed. */
    CompletableFuture<Reading> ask(@Nullable OwnerStatus ownerStatus) {
        knownEntries = ownerStatus == null ? Long.MAX_VALUE : ownerStatus.head().entries();
        return reading.ask();
    }

    @Nullable
    Reading latest() {
        return reading.latest();
    }

    /** The sample rejects of the latest reading. */
    BackgroundLookup<RejectSamples.OfViews> rejects() {
        return rejects;
    }

    private Reading read() throws IOException {
        TopicDefinition defined = define();
        Decisions decisions = lake.decisions(topic);
        Decision decision = decisions.lastFinished().orElse(Decision.none(defined.partitions()));
        if (knownEntries == Long.MAX_VALUE) {
            // No owner has answered, and this may be why.
            decisions.checkAgreement(decisions.last().orElse(decision));
        }
        Future<Long> counting = totals.ask();
        Hold hold = decisions.hold(decision).orElse(null);
        Instant committedAt =
                decisions.manifests().last().map(Manifest::committedAt).orElse(null);
        Instant oldestUncommitted = oldestAfter(decision);
        List<GroupState> groups = GroupStore.ofTopic(lake.store(), topic).list();
        Deadline.Answer<Long> counted = new Deadline(COUNTING).await(counting);
        Optional<Inventory> inventory = tracker.known();
        return new Reading(
                Instant.now(),
                decision,
                committedAt,
                oldestUncommitted,
                hold,
                views,
                inventory.map(Inventory::totals).orElse(TopicTotals.NONE),
                inventory.map(TopicStatusReader::tables).orElse(List.of()),
                counted.late() || counted.failure() == null
                        ? null
                        : counted.problem(StatusReport.Kind.LAKE, "cannot count the views"),
                groups);
    }

    private TopicDefinition define() throws IOException {
        TopicDefinition known = definition;
        Optional<TopicDefinition> newer =
                known == null ? lake.topics().latest(topic) : lake.topics().after(known);
        if (newer.isPresent()) {
            views = Tables.of(newer.get()).active();
            definition = newer.get();
        }
        if (definition == null) {
            throw new CorruptLakeException(Layout.privateTopic(topic), "has no definition");
        }
        return definition;
    }

    private @Nullable Instant oldestAfter(Decision decision) throws IOException {
        long entry = decision.mark().entries();
        if (oldest == null || oldest.getKey() != entry) {
            OptionalLong micros =
                    entry < knownEntries ? lake.log(topic).timeOf(decision.logs(), entry) : OptionalLong.empty();
            oldest = micros.isPresent() ? Map.entry(entry, Instant.ofEpochMilli(micros.getAsLong() / 1000)) : null;
        }
        return oldest == null ? null : oldest.getValue();
    }

    private RejectSamples.OfViews sample() throws IOException {
        Reading known = reading.latest();
        Optional<Inventory> inventory = tracker.known();
        return known == null || inventory.isEmpty()
                ? RejectSamples.OfViews.NONE
                : samples.read(requireNonNull(definition), inventory.get(), known.views());
    }

    private static List<StatusReport.Files> tables(Inventory inventory) {
        Map<String, StatusReport.Files> tables = new TreeMap<>();
        inventory
                .groups()
                .forEach(group -> tables.merge(
                        group.table(),
                        group.live()
                                ? new StatusReport.Files(group.table(), group.files(), group.bytes(), 0, 0, null)
                                : new StatusReport.Files(group.table(), 0, 0, group.files(), group.bytes(), null),
                        StatusReport.Files::plus));
        return List.copyOf(tables.values());
    }

    /**
     * The lake's side of a topic at one time.
     *
     * @param oldest when the first entry of the log that is not committed came, if there is one
     * @param countFailure why the totals have stopped short
     */
    record Reading(
            Instant at,
            Decision decision,
            @Nullable Instant committedAt,
            @Nullable Instant oldest,
            @Nullable Hold hold,
            List<Table> views,
            TopicTotals totals,
            List<StatusReport.Files> tables,
            StatusReport.@Nullable Problem countFailure,
            List<GroupState> groups) {}
}
