package io.weir.sql.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Completion;
import io.weir.lake.history.LogSlice;
import io.weir.lake.history.LogTail;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Micros;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sql.iceberg.Partitioning;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import io.weir.views.Tables;
import io.weir.views.type.EventTime;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds what a table has gained, by its offsets and not its files, so no commit or merge gives a row again. For one thread. */
final class TableFollower {
    private static final int SLICES_AT_ONCE = 64;
    private static final long COMPLETION_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Lake lake;
    private final LakeTable table;
    private final boolean picks;
    private final Predicate<TableFile> wanted;
    private final InventoryTracker inventories;
    private final @Nullable LogTail tail;
    private PendingSplits.Position position;
    private @Nullable TopicDefinition definition;
    private boolean active;
    private Instant ingestedUntil = Instant.EPOCH;
    private long completionDue = System.nanoTime();

    TableFollower(Lake lake, ScanSpec scan, PendingSplits.Position start) {
        this.lake = lake;
        this.table = scan.table();
        this.picks = scan.picks();
        this.wanted = new Partitioning(table).mayMatch(scan.filter());
        this.inventories = lake.inventory(table.topic());
        this.tail = scan.fresh() ? new LogTail(lake, table.topic()) : null;
        this.position = start;
    }

    /** After a failure it must not be used again. */
    News poll() throws IOException {
        List<LogSlice> slices = tail == null ? List.of() : tail.poll(SLICES_AT_ONCE);
        Inventory inventory =
                tail == null ? inventories.latest() : inventories.atLeast(Math.max(tail.commit(), position.commit()));
        if (inventory.totals().beganAfter() > position.commit()) {
            throw new IOException("the topic has been removed");
        }
        if (picks && inventory.totals().thinnedAt(table.folder()) > position.commit()) {
            // An erased row in the query's state would go on superseding others.
            throw new IOException("rows of view " + table.view() + " have been erased; start the query anew");
        }
        List<TableSplit> splits = new ArrayList<>();
        if (inventory.commit() > position.commit() || !slices.isEmpty() || definition == null) {
            TopicDefinition latest = takeDefinition();
            OffsetSet seen = seen();
            if (inventory.commit() > position.commit()) {
                splits.addAll(fileSplits(inventory, seen));
            }
            if (!slices.isEmpty()) {
                splits.addAll(new TopicSnapshot(inventory, slices, latest).logSplits(table, seen));
            }
            position = new PendingSplits.Position(Math.max(inventory.commit(), position.commit()), seen.runs());
        }
        return new News(new PendingSplits(position, splits), watermark(inventory, slices));
    }

    /** Fails if the name has moved to another version, as the query would then go quiet with no sign of it. */
    private TopicDefinition takeDefinition() throws IOException {
        TopicDefinition latest = TopicSnapshot.definition(lake, table.topic());
        if (definition == null || definition.number() != latest.number()) {
            active = table.isActiveIn(latest);
            if (!active
                    && table.shortName() != null
                    && Tables.of(latest).active().stream()
                            .anyMatch(other -> other.view().equals(table.view()))) {
                throw new IOException("view " + table.view() + " has a new version, and version " + table.version()
                        + " gets no more messages; start the query anew");
            }
            definition = latest;
        }
        return latest;
    }

    private OffsetSet seen() throws IOException {
        List<SegmentRange> seen = position.seen();
        return OffsetSet.of(
                seen != null
                        ? seen
                        : inventories.at(position.commit()).totals().dealtWith(table.view(), table.version()));
    }

    /** It adds their offsets to those seen. */
    private List<TableSplit> fileSplits(Inventory inventory, OffsetSet seen) throws IOException {
        OffsetSet news = OffsetSet.of(inventory.totals().dealtWith(table.view(), table.version()))
                .removeAll(seen.runs());
        List<SegmentRange> missed = news.within(inventory.totals().retired().getOrDefault(table.folder(), List.of()));
        if (!missed.isEmpty()) {
            throw new IOException(
                    "rows of " + OffsetSet.describe(missed) + " were retired before the query had read them");
        }
        seen.addAll(news.runs());
        return inventory.list(files -> files.liveIn(table.folder()) && news.overlapsAny(files.offsets())).stream()
                .filter(file -> wanted.test(TableFile.of(file)))
                .map(file -> TableSplit.of(file, news.within(file.offsets()), inventory.commit()))
                .toList();
    }

    /** The table's {@code event_complete_until}, as far as the lake and the slices tell it. It stays where it is at a gap. */
    private @Nullable Instant watermark(Inventory inventory, List<LogSlice> slices) throws IOException {
        EventTime eventTime = table.eventTime();
        if (eventTime == null
                || !active
                || inventory
                                .awaited(requireNonNull(table.view()), table.version())
                                .size()
                        > 0) {
            return null;
        }
        Optional.ofNullable(inventory.totals().ingestedUntil()).ifPresent(this::reach);
        slices.forEach(slice -> reach(Micros.toInstant(slice.timeMicros())));
        if (System.nanoTime() - completionDue >= 0) {
            completionDue = System.nanoTime() + COMPLETION_NANOS;
            Completion.saved(lake.store(), table.topic())
                    .filter(completion -> completion.commit() <= inventory.commit())
                    .ifPresent(completion -> reach(completion.until()));
        }
        return ingestedUntil.equals(Instant.EPOCH) ? null : eventTime.completeUntil(ingestedUntil);
    }

    private void reach(Instant time) {
        ingestedUntil = time.isAfter(ingestedUntil) ? time : ingestedUntil;
    }

    /** @param completeUntil by event time, once these splits and all before them are read */
    record News(PendingSplits pending, @Nullable Instant completeUntil) {}
}
