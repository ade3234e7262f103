package io.weir.lake.decision;

import io.weir.lake.log.EpochLog;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.resend.KeyRun;
import io.weir.lake.run.NodeAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A decision that differs from the one before in what is set here. */
public final class DecisionBuilder {
    /** Of damage that lost nothing. {@code weir verify} finds the rest. */
    private static final int MAX_DAMAGED_FILES = 100;

    private final List<Damage> damage;

    private long number;
    private long run;
    private long epoch;
    private String owner;
    private NodeAddress door;
    private long commit;
    private long summary;
    private List<Long> nextOffsets;
    private LogMark mark;
    private List<EpochLog> logs;
    private List<String> receipts;
    private List<KeyRun> keys;
    private Map<String, String> moves = Map.of();
    private @Nullable Manifest manifest;
    private @Nullable String failure;
    private @Nullable Long replay;
    private @Nullable Long erasure;

    DecisionBuilder(Decision last) {
        number = last.number() + 1;
        run = last.run();
        epoch = last.epoch();
        owner = last.owner();
        door = last.door();
        commit = last.commit();
        nextOffsets = last.nextOffsets();
        mark = last.mark();
        logs = last.logs();
        receipts = last.receipts();
        keys = last.keys();
        summary = last.summary();
        damage = new ArrayList<>(last.damage());
        failure = last.failure();
        replay = last.replay();
        erasure = last.erasure();
    }

    /** For a repair, which may pass over decisions that are lost. */
    public DecisionBuilder number(long later) {
        number = later;
        return this;
    }

    /** Starts an epoch in which nobody writes, for one who has closed the log at {@code head}. */
    public DecisionBuilder claim(long newRun, NodeAddress newDoor, LogMark head) {
        return claim(newRun, newDoor, head, null);
    }

    /** Starts an epoch, whose owner writes to this shared log. */
    public DecisionBuilder claim(long newRun, NodeAddress newDoor, LogMark head, @Nullable String sharedLog) {
        run = newRun;
        epoch = number;
        owner = UUID.randomUUID().toString();
        door = newDoor;
        failure = null;
        replay = null;
        List<EpochLog> all = new ArrayList<>(logs);
        all.add(new EpochLog(epoch, head.entries(), head.messages(), null, sharedLog));
        logs = EpochLog.from(all, mark.entries());
        return this;
    }

    /** Voids all that is staged, and lifts a hold. */
    public DecisionBuilder replay() {
        replay = number;
        return this;
    }

    /** Voids all that upkeep has staged. */
    public DecisionBuilder endErasure() {
        erasure = number;
        return this;
    }

    /** For a topic that takes the name of a removed one. */
    public DecisionBuilder partitions(int count) {
        nextOffsets = Collections.nCopies(count, 0L);
        return this;
    }

    /** The log is committed up to here. */
    public DecisionBuilder mark(LogMark reached) {
        mark = reached;
        logs = EpochLog.from(logs, reached.entries());
        return this;
    }

    /** In the place of all logs so far. */
    public DecisionBuilder salvaged(EpochLog log) {
        logs = List.of(log);
        return this;
    }

    /** A manifest that is to be written, once the files are moved. */
    public DecisionBuilder commit(Manifest next, Map<String, String> stagedToFinal) {
        manifest = next;
        moves = stagedToFinal;
        return follow(next);
    }

    /** Takes in the next manifest, without undertaking to write it. */
    public DecisionBuilder follow(Manifest next) {
        commit = next.commit();
        nextOffsets = next.nextOffsets();
        summary = next.summaryCommit();
        return this;
    }

    public DecisionBuilder receipts(List<String> files, List<KeyRun> runs) {
        receipts = files;
        keys = runs;
        return this;
    }

    public DecisionBuilder damaged(Damage met) {
        if (!met.lost().isEmpty() || damage.size() < MAX_DAMAGED_FILES) {
            damage.add(met);
        }
        return this;
    }

    public DecisionBuilder repaired(List<Damage> settled) {
        damage.removeAll(settled);
        return this;
    }

    public DecisionBuilder failed(String cause) {
        failure = cause;
        return this;
    }

    public Decision build() {
        return new Decision(
                number,
                run,
                epoch,
                owner,
                door,
                commit,
                nextOffsets,
                mark,
                logs,
                receipts,
                keys,
                moves,
                manifest,
                summary,
                List.copyOf(damage),
                failure,
                replay,
                erasure);
    }
}
