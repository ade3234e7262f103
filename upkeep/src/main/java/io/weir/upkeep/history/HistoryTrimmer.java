package io.weir.upkeep.history;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.Floors;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.InventoryBuilder;
import io.weir.lake.inventory.Summary;
import io.weir.lake.inventory.SummaryPart;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Deletes old decisions, and the manifests and summaries that an old enough summary stands for. It raises the floor first. All
 * that it deletes stays useless whatever happens later, so it needs no fence, and may be cut short and run again.
 */
public final class HistoryTrimmer {
    private static final int RECORDS_PER_STEP = 5000;

    private final Store store;
    private final String topic;
    private final Chain<Decision> decisions;
    private final Chain<Manifest> manifests;
    private final Floors floors;

    public HistoryTrimmer(Lake lake, String topic) {
        this.store = lake.store();
        this.topic = topic;
        this.decisions = lake.decisions(topic).chain();
        this.manifests = lake.manifests(topic);
        this.floors = new Floors(store, topic);
    }

    /**
     * Returns whether the floor rose.
     *
     * @param before manifests from this time on stay
     * @param keptDecisions at least two
     */
    public boolean trim(Instant before, int keptDecisions) throws IOException {
        for (boolean rose = false; ; rose = true) {
            Floors.Floor floor = floors.highest();
            delete(floors.lowest(), floor);
            Floors.Floor next = floor.max(new Floors.Floor(
                    Math.min(decisions.lastNumber() - keptDecisions, floor.decisions() + RECORDS_PER_STEP),
                    summaryBefore(before, floor.manifests()) - 1));
            if (next.equals(floor)) {
                return rose;
            }
            floors.raise(next);
        }
    }

    /** The summary that the last manifest from before a time names, or 0. The search goes a step at a time. */
    private long summaryBefore(Instant time, long floor) throws IOException {
        long last = manifests.lastNumber();
        long summary = 0;
        for (long low = floor, end = floor; summary <= floor + 1 && low == end && end < last; ) {
            end = Math.min(last, end + RECORDS_PER_STEP);
            for (long high = end; low < high; ) {
                long middle = (low + high + 1) >>> 1;
                Manifest manifest = manifests.read(middle);
                if (manifest.committedAt().isBefore(time)) {
                    low = middle;
                    summary = manifest.summaryCommit();
                } else {
                    high = middle - 1;
                }
            }
        }
        // It is about to be the only record of those commits. A repair writes another after one that is damaged.
        return summary > floor + 1 && isSound(summary, floor) ? summary : 0;
    }

    /** With the parts that were written since the floor, whose names begin with their summary's commit. */
    private boolean isSound(long summary, long floor) throws IOException {
        String since = Layout.padded(floor + 2);
        try {
            InventoryBuilder.from(store, topic, summary)
                    .build()
                    .forEach(
                            files -> files instanceof SummaryPart part
                                    && part.name().compareTo(since) > 0,
                            file -> {});
            return true;
        } catch (CorruptLakeException goneOrDamaged) {
            return false;
        }
    }

    private void delete(Floors.Floor done, Floors.Floor floor) throws IOException {
        if (done.equals(floor)) {
            return;
        }
        delete(decisions, done.decisions(), floor.decisions());
        delete(manifests, done.manifests(), floor.manifests());
        Deque<List<String>> oldestFirst = new ArrayDeque<>();
        for (long commit = floor.manifests() + 1; commit > done.manifests() + 1; ) {
            Summary summary = read(commit).orElse(null);
            if (summary == null) {
                break;
            }
            oldestFirst.addFirst(List.of(Layout.summary(topic, summary.previous())));
            oldestFirst.addFirst(summary.released().stream()
                    .map(name -> Layout.summaryPart(topic, name))
                    .toList());
            commit = summary.previous();
        }
        for (List<String> paths : oldestFirst) {
            store.deleteAll(paths);
        }
        floors.settle(floor);
    }

    private void delete(Chain<?> chain, long after, long through) throws IOException {
        for (long start = after; start < through; start += RECORDS_PER_STEP) {
            store.deleteAll(LongStream.rangeClosed(start + 1, Math.min(through, start + RECORDS_PER_STEP))
                    .mapToObj(chain::path)
                    .toList());
        }
    }

    private Optional<Summary> read(long commit) throws IOException {
        try {
            return Optional.of(Summary.read(store, topic, commit));
        } catch (CorruptLakeException goneOrDamaged) {
            return Optional.empty();
        }
    }
}
