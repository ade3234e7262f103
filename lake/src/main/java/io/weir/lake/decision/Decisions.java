package io.weir.lake.decision;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;

/** A topic's decisions, and the work that follows from one. Anyone may do that work, any number of times. */
public final class Decisions {
    private final Store store;
    private final String topic;
    private final Chain<Decision> chain;
    private final Chain<Manifest> manifests;
    private final String holdPath;
    private volatile long finished;
    private volatile long deletedFor;
    private volatile long emptiedThrough;

    public Decisions(Store store, String topic) {
        this.store = store;
        this.topic = topic;
        this.chain = new Chain<>(store, Layout.privateTopic(topic) + "/decisions", Decision.class);
        this.manifests = Manifest.chain(store, topic);
        this.holdPath = Layout.privateTopic(topic) + "/hold.json";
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
        try {
            return Optional.of(chain.read(last.get().number() - 1));
        } catch (CorruptLakeException e) {
            if (chain.has(last.get().number() + 1)) {
                // It was emptied while this thread was paused.
                return lastFinished();
            }
            throw e;
        }
    }

    /** Returns false if another decision has taken the number. The one before must be finished. */
    public boolean decide(Decision decision) throws IOException {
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
            return false;
        }
        byte[] expected = JsonRecords.encode(decided);
        // Another release may have spelt the same manifest differently.
        if (!Arrays.equals(stored, expected)
                && !Arrays.equals(JsonRecords.encode(JsonRecords.decode(path, stored, Manifest.class)), expected)) {
            throw notAsDecided(decided);
        }
        finished = decision.number();
        return true;
    }

    private CorruptLakeException notAsDecided(Manifest decided) {
        return new CorruptLakeException(manifests.path(decided.commit()), "is not the manifest that was decided");
    }

    /** Whether the decision has its manifest, and covers the log up to the mark. */
    public boolean covers(Decision decision, LogMark mark) throws IOException {
        return decision.mark().entries() >= mark.entries() && isFinished(decision);
    }

    /** Moves the decision's files into place, writes its manifest, and then deletes the files that it retires. */
    public void finish(Decision decision) throws IOException {
        Manifest manifest = decision.manifest();
        if (manifest == null) {
            return;
        }
        if (!isFinished(decision)) {
            store.moveAll(decision.moves());
            if (!manifests.create(manifest.commit(), manifest)) {
                throw notAsDecided(manifest);
            }
            finished = decision.number();
        }
        // Whoever wrote the manifest may have died before this. A late delete is safe, as no path is ever used again.
        if (!manifest.removed().isEmpty() && deletedFor != decision.number()) {
            store.deleteAll(manifest.removedPaths());
            deletedFor = decision.number();
        }
    }

    /**
     * Empties all decisions but the latest few, at least two. Their files must stay: each keeps a paused writer from
     * taking its number.
     */
    public void emptyAllBut(int kept) throws IOException {
        long end = chain.lastNumber() - kept;
        // They are emptied in order, so a search finds where an earlier process stopped.
        long low = emptiedThrough;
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

    /** Deletes the log that a finished decision covers, and the receipt files that it replaces. */
    public void trim(Decision decision) throws IOException {
        new Log(store, topic)
                .trim(decision.logs().get(0).epoch(), decision.mark().entries());
        new ReceiptFiles(store, topic).sweep(decision.receipts(), decision.number());
    }

    /** Deletes what earlier epochs left and a finished decision has no use for: their logs and their staged files. */
    public void sweep(Decision decision) throws IOException {
        new Log(store, topic).dropBefore(decision.logs().get(0).epoch());
        String current = Staging.prefix(decision.epoch());
        store.deleteAll(store.list(Staging.folder(topic)).stream()
                .filter(file -> file.name().compareTo(current) < 0)
                .map(Store.Entry::path)
                .toList());
    }

    /** What holds the topic in the decision's epoch. A new epoch tries again. */
    public Optional<Hold> hold(Decision decision) throws IOException {
        return JsonRecords.read(store, holdPath, Hold.class).filter(hold -> hold.epoch() == decision.epoch());
    }

    /** What keeps the log from being committed up to the mark in the current epoch, if anything does. */
    public Optional<Hold> holdBefore(LogMark mark) throws IOException {
        Optional<Hold> hold = hold(last().orElseThrow());
        // Read again: all that can be committed is, before a hold is saved.
        return hold.isPresent() && covers(last().orElseThrow(), mark) ? Optional.empty() : hold;
    }

    public void save(Hold hold) throws IOException {
        store.put(holdPath, JsonRecords.encode(hold));
    }
}
