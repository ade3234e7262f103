package io.weir.upkeep.erasure;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.RowRemover;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Futures;
import io.weir.lake.store.Store;
import io.weir.upkeep.compaction.FileMerger;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one {@link ErasureOrder} for one owner. Each step can be made again, so the next owner starts from the first. One
 * thread at a time uses it.
 */
public final class Erasure {
    private final Lake lake;
    private final String topic;
    private final TopicOwner owner;
    private final AmendmentCommitter amendments;
    private final ErasureOrder order;
    private final RowRemover tables;
    private final Dependents dependents;
    private @Nullable CompletableFuture<Long> rolled;
    private boolean rewritten;

    public Erasure(
            Lake lake,
            TopicOwner owner,
            AmendmentCommitter amendments,
            ErasureOrder order,
            RowRemover tables,
            Dependents dependents) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.owner = owner;
        this.amendments = amendments;
        this.order = order;
        this.tables = tables;
        this.dependents = dependents;
    }

    /** Does all that needs no waiting, and says what it waits for. */
    public Stage advance(FileMerger.Progress progress) throws IOException {
        if (!isLogCommitted()) {
            return Stage.AWAITING_COMMIT;
        }
        RowSet messages = RowSet.decode(order.messages());
        if (!rewritten) {
            if (!messages.isEmpty()) {
                settle(messages, progress);
                new FileEraser(lake, amendments, tables, messages).erase(order.afterCommit(), progress);
            }
            // Also with no match, as they may still have what retention has taken.
            dependents.forget(progress);
        }
        rewritten = true;
        if (dependents.mayStageOldFiles()) {
            return Stage.AWAITING_BACKFILL;
        }
        deleteLeftovers();
        lake.store().delete(order.path(topic));
        return Stage.DONE;
    }

    /** After the first rewrite, nobody can tell which keys the erased rows had. */
    private void settle(RowSet messages, FileMerger.Progress progress) throws IOException {
        Map<String, byte[]> rows = hasRewritten() ? Map.of() : dependents.settledRows(messages, progress);
        if (!rows.isEmpty() && !hasRewritten()) {
            order.saveSettled(lake.store(), topic, rows);
        }
    }

    private boolean hasRewritten() throws IOException {
        return amendments.inventory().totals().erasedAt() > order.afterCommit();
    }

    /** The log's last file always stays, so a new one is begun, whose first entry must be committed. */
    private boolean isLogCommitted() throws IOException {
        if (rolled == null) {
            try {
                rolled = owner.rollLog();
            } catch (RefusedException e) {
                throw new IOException(e.getMessage(), e);
            }
        }
        CompletableFuture<Long> entry = rolled;
        if (!entry.isDone()) {
            return false;
        }
        rolled = entry.isCompletedExceptionally() ? null : entry;
        long number = Futures.await(entry);
        Decision last = amendments.last();
        Optional<Hold> hold = last.mark().entries() > number
                ? Optional.empty()
                : lake.decisions(topic).hold(last);
        if (hold.isPresent()) {
            throw held(topic, hold.get());
        }
        return last.mark().entries() > number;
    }

    /** It leaves out the hold's cause, which may quote the very message. */
    static IOException held(String topic, Hold hold) {
        return new IOException("topic " + topic + " is held by its required view " + hold.view()
                + ", and only what is committed can be erased; mend the view and run weir apply");
    }

    private void deleteLeftovers() throws IOException {
        Store store = lake.store();
        Decision last = amendments.last();
        Decisions decisions = lake.decisions(topic);
        owner.taskLog().purge();
        lake.log(topic).trim(last.logs().get(0), last.mark().entries());
        decisions.sweep(last);
        decisions.deleteLiftedHold();
        store.deleteAll(store.list(Staging.folder(topic)).stream()
                .map(Store.Entry::path)
                .filter(path -> Staging.erasureOf(path).orElse(Long.MAX_VALUE) < last.lastErasure())
                .toList());
        store.deleteAll(setAside(store, topic));
    }

    /** These are damaged or out of place, so nobody can tell what they hold. A repair's report has only paths and offsets. */
    static List<String> setAside(Store store, String topic) throws IOException {
        return Stream.concat(store.list(Layout.aside(topic)).stream(), store.list(Layout.SHARED_ASIDE).stream())
                .filter(file -> !file.name().equals("report.txt"))
                .map(Store.Entry::path)
                .toList();
    }

    /** How far it has come. */
    public enum Stage {
        AWAITING_COMMIT,
        REWRITING,
        AWAITING_BACKFILL,
        DONE
    }

    /** What else holds something of a topic's messages. */
    public interface Dependents {
        /** By view folder, the superseded rows that are to stay so when its keyed table is chosen anew. */
        Map<String, byte[]> settledRows(RowSet messages, FileMerger.Progress progress) throws IOException;

        /** Called once the files no longer have them. */
        void forget(FileMerger.Progress progress) throws IOException;

        /** Whether work that began before then may still be writing. */
        boolean mayStageOldFiles();
    }
}
