package io.weir.lake.decision;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.Floors;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A topic's decisions, and the work that follows from one. Anyone may do that work, any number of times. */
public final class Decisions {
    private final Store store;
    private final String topic;
    private final Log log;
    private final Chain<Decision> chain;
    private final Chain<Manifest> manifests;
    private final String holdPath;
    private volatile long finished;
    private volatile long deletedFor;
    private volatile long emptiedThrough;
    private volatile @Nullable Decision trimmedFor;

    public Decisions(Store store, String topic, Log log) {
        this.store = store;
        this.log = log;
        this.topic = topic;
        Floors floors = new Floors(store, topic);
        this.chain = new Chain<>(
                store,
                Layout.privateTopic(topic) + "/decisions",
                Decision.class,
                () -> floors.highest().decisions());
        this.manifests = Manifest.chain(store, topic);
        this.holdPath = Layout.privateTopic(topic) + "/hold.json";
    }

    /** For a repair. All else goes through the methods here. */
    public Chain<Decision> chain() {
        return chain;
    }

    public Chain<Manifest> manifests() {
        return manifests;
    }

    /** Its files may not be in place yet. Only those of the last decision can be missing. */
    public Optional<Decision> last() throws IOException {
        return chain.last();
    }

    /** The latest decision whose manifest is written. The log after its mark has not been trimmed. */
    public Optional<Decision> lastFinished() throws IOException {
        Optional<Decision> last = last();
        if (last.isEmpty() || isFinished(last.get())) {
            return last;
        }
        Optional<Decision> before =
                chain.readUnlessOutdated(last.get().number() - 1, last.get().number() + 1);
        return before.isPresent() ? before : lastFinished();
    }

    /** Returns false if another decision has taken the number. The one before must be finished. */
    public boolean decide(Decision decision) throws IOException {
        long nextCommit = decision.manifest() == null ? decision.commit() + 1 : decision.commit();
        // The number may be free only because its decision is lost. To take it would fork the chain.
        if (manifests.has(nextCommit) && !chain.has(decision.number())) {
            throw new CorruptLakeException(
                    chain.path(decision.number()), "is missing, and manifest " + nextCommit + " comes after it");
        }
        return chain.create(decision.number(), decision);
    }

    /** Throws {@link CorruptLakeException} if its manifest's place is taken by another, which is never "done". */
    public boolean isFinished(Decision decision) throws IOException {
        Manifest decided = decision.manifest();
        if (decided == null || finished == decision.number()) {
            return true;
        }
        String path = manifests.path(decided.commit());
        byte[] stored = store.read(path).orElse(null);
        if (stored == null) {
            return decided.commit() <= manifests.floor();
        }
        byte[] expected = JsonRecords.encode(decided);
        // Another release may have ordered its fields differently.
        if (!JsonRecords.sameJson(stored, expected)) {
            throw notAsDecided(decided);
        }
        finished = decision.number();
        return true;
    }

    private CorruptLakeException notAsDecided(Manifest decided) {
        return new CorruptLakeException(manifests.path(decided.commit()), "is not the manifest that was decided");
    }

    /**
     * Throws {@link CorruptLakeException} unless the manifests and the log's folders are those that this decision, as the
     * last, leads one to expect. To go on from a decision that is not the true last would give offsets twice.
     */
    public void checkAgreement(Decision last) throws IOException {
        long written = isFinished(last) ? last.commit() : last.commit() - 1;
        if (written == last.commit() && written > 0 && !manifests.read(written).leadsTo(last.nextOffsets())) {
            throw new CorruptLakeException(manifests.path(written), "has other offsets than decision " + last.number());
        }
        String later = null;
        if (manifests.has(last.commit() + 1)) {
            later = "manifest " + (last.commit() + 1);
        } else if (log.lastEpoch() > last.epoch()) {
            later = "the log of epoch " + log.lastEpoch();
        } else if (chain.has(last.number() + 2)) {
            later = "decision " + (last.number() + 2);
        } else if (last.number() == 0 && !store.list(Layout.summaries(topic)).isEmpty()) {
            later = "a summary";
        }
        if (later != null && !chain.has(last.number() + 1)) {
            throw new CorruptLakeException(
                    chain.path(last.number() + 1), "is missing, and " + later + " comes after it");
        }
    }

    /** Whether an erasure has been decided that may have deleted this file before its manifest tells what takes its place. */
    public boolean isBeingErased(String pathInTopic) throws IOException {
        Manifest decided = last().map(Decision::manifest).orElse(null);
        return decided != null && decided.erased() != null && decided.removed().contains(pathInTopic);
    }

    /** Whether the decision has its manifest, and covers the messages up to the mark. A salvage keeps only their count. */
    public boolean covers(Decision decision, LogMark mark) throws IOException {
        return decision.mark().messages() >= mark.messages() && isFinished(decision);
    }

    /** Moves the decision's files into place, writes its manifest, and then deletes the files that it retires. */
    public void finish(Decision decision) throws IOException {
        Manifest manifest = decision.manifest();
        if (manifest == null) {
            return;
        }
        if (!isFinished(decision)) {
            if (manifest.erased() != null) {
                // First, so that no glob meets a row in both a file and its rewrite.
                store.deleteAll(manifest.firstRemovedPaths());
            }
            try {
                store.moveAll(decision.moves());
            } catch (NoSuchFileException gone) {
                // Unless this thread was paused, while others finished the commit and retired the file.
                if (!isFinished(decision)) {
                    throw new CorruptLakeException(
                            chain.path(decision.number()), "commits a file that is missing: " + gone.getFile());
                }
            }
            if (!manifests.create(manifest.commit(), manifest) && manifest.commit() > manifests.floor()) {
                throw notAsDecided(manifest);
            }
            finished = decision.number();
        }
        // Whoever wrote the manifest may have died before this. A late delete is safe, as a topic uses no path twice.
        if (!manifest.retired().isEmpty() && deletedFor != decision.number()) {
            store.deleteAll(manifest.removedPaths());
            deletedFor = decision.number();
        }
    }

    /**
     * Empties all decisions but the latest few, at least two. Their files must stay until a floor has passed
     * them: each keeps a paused writer from taking its number.
     */
    public void emptyAllBut(int kept) throws IOException {
        long end = chain.lastNumber() - kept;
        // They are emptied in order, so a search finds where an earlier process stopped.
        long low = Math.max(emptiedThrough, chain.floor());
        for (long high = end; low < high; ) {
            long middle = (low + high + 1) >>> 1;
            if (store.size(chain.path(middle)).equals(OptionalLong.of(0))) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        while (low < end) {
            store.put(chain.path(++low), new byte[0]);
        }
        emptiedThrough = low;
    }

    /** Deletes the receipt files that a finished decision replaces, and the log that it covers unless that is shared. */
    public void trim(Decision decision) throws IOException {
        Decision before = trimmedFor;
        EpochLog oldest = decision.logs().get(0);
        if (oldest.shared() == null) {
            log.trim(oldest, decision.mark().entries());
        }
        if (before == null || !decision.receiptFiles().containsAll(before.receiptFiles())) {
            new ReceiptFiles(store, topic).sweep(decision.receiptFiles(), decision.number());
        }
        trimmedFor = decision;
    }

    /** Deletes what earlier epochs left and a finished decision has no use for: their logs and their staged files. */
    public void sweep(Decision decision) throws IOException {
        log.dropBefore(decision.logs().get(0).epoch());
        String current = Staging.prefix(decision.epoch());
        store.deleteAll(store.list(Staging.folder(topic)).stream()
                .filter(file -> file.name().compareTo(current) < 0)
                .map(Store.Entry::path)
                .toList());
    }

    /** What holds the topic as of the decision. A new epoch or a replay tries again. */
    public Optional<Hold> hold(Decision decision) throws IOException {
        return JsonRecords.read(store, holdPath, Hold.class).filter(hold -> hold.epoch() == decision.emission());
    }

    /** What keeps the log from being committed up to the mark in the current epoch, if anything does. */
    public Optional<Hold> holdBefore(LogMark mark) throws IOException {
        Optional<Hold> hold = hold(last().orElseThrow());
        // Read again: all that can be committed is, before a hold is saved.
        return hold.isPresent() && covers(last().orElseThrow(), mark) ? Optional.empty() : hold;
    }

    /** Its cause may quote a message. */
    public void deleteLiftedHold() throws IOException {
        if (store.exists(holdPath) && hold(last().orElseThrow()).isEmpty()) {
            store.delete(holdPath);
        }
    }

    public void save(Hold hold) throws IOException {
        store.put(holdPath, JsonRecords.encode(hold));
    }
}
