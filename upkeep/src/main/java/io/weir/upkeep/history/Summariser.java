package io.weir.upkeep.history;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Decision;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryBuilder;
import io.weir.lake.inventory.Summary;
import io.weir.lake.inventory.SummaryPart;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.Retention;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Writes a topic's summaries. Each is put in place by a commit, and only on top of the one that it was made from. */
public final class Summariser {
    private static final int COMMITS_DUE = 100;
    private static final int FILES_DUE = 4000;
    /** A long history is summarised in steps, which bounds their memory. */
    private static final int COMMITS_PER_STEP = 2000;

    private static final int FILES_PER_STEP = 20_000;
    /** History can be deleted only up to a summary, so there are this many within its time. */
    private static final int PER_HISTORY = 4;

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final Summary.Shape shape;

    public Summariser(Lake lake, AmendmentCommitter amendments, Summary.Shape shape) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.shape = shape;
    }

    /** Returns whether one was due, in which case another may be. */
    public synchronized boolean writeIfDue(Retention retention, Instant now) throws IOException {
        Decision last = amendments.last();
        // The commit of a summary is no reason for the next.
        long commits = last.commit() - last.summary() - (last.summary() == 0 ? 0 : 1);
        Duration history = retention.history();
        boolean due = commits >= COMMITS_DUE
                || (commits > 0 && amendments.inventory(last).changedFiles() >= FILES_DUE)
                || (commits > 0
                        && history != null
                        && lake.manifests(topic)
                                .read(last.summary() + 1)
                                .committedAt()
                                .plus(history.dividedBy(PER_HISTORY))
                                .isBefore(now));
        if (due) {
            write();
        }
        return due;
    }

    public synchronized void write() throws IOException {
        Decision last = amendments.last();
        Chain<Manifest> manifests = lake.manifests(topic);
        InventoryBuilder builder = InventoryBuilder.from(lake.store(), topic, last.summary());
        long end = Math.min(last.commit(), last.summary() + COMMITS_PER_STEP);
        while (builder.totals().commit() < end && builder.changedFiles() < FILES_PER_STEP) {
            for (Manifest manifest : manifests.readSome(builder.totals().commit() + 1, end)) {
                builder.include(manifest);
            }
        }
        if (builder.totals().commit() > last.summary()) {
            publish(builder.summarise(topic, shape), last.summary());
        }
    }

    /** For a repair: one that shares no part with those before, in the place of a damaged one. */
    public void rewrite(InventoryBuilder history, long damaged) throws IOException {
        Inventory inventory = history.build();
        Summary whole =
                new Summary(topic, damaged, inventory.totals(), inventory.list(all -> true), List.of(), List.of());
        publish(whole.inParts(shape), damaged);
    }

    /** Does nothing unless the latest summary is still the one given. */
    private void publish(Summary.Draft draft, long latest) throws IOException {
        Staging staging = amendments.staging();
        long commit = draft.summary().totals().commit();
        Map<String, String> moves = new TreeMap<>();
        for (Map.Entry<String, SummaryPart.Content> part : draft.parts().entrySet()) {
            moves.put(staging.put(JsonRecords.encode(part.getValue())), Layout.summaryPart(topic, part.getKey()));
        }
        moves.put(staging.put(JsonRecords.encode(draft.summary())), Layout.summary(topic, commit));
        if (!amendments.commit(last ->
                last.summary() == latest ? Optional.of(Amendment.summarising(commit, moves)) : Optional.empty())) {
            lake.store().deleteAll(List.copyOf(moves.keySet()));
        }
    }
}
