package io.weir.lake.decision;

import io.weir.lake.log.EpochLog;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.run.NodeAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The whole private state of a topic, after one step: a claim by a new owner, or a commit. Both extend one chain, so
 * after a claim no committer of an earlier epoch can decide anything.
 *
 * @param run the job that the owner belongs to
 * @param epoch the number of the owner's claim
 * @param owner random, so that two claims of one number never have equal bytes
 * @param door where the owner can be reached
 * @param commit the number of the latest manifest, counting this decision's
 * @param mark how much of the log is committed
 * @param logs where the rest of the log is; the last is the owner's
 * @param receipts the files that hold the producers' receipts up to the mark
 * @param moves from staged paths to final ones, to be made before the manifest is written
 * @param manifest absent in a claim, and in a commit that changes no files
 * @param retired how far retention has come, by the label of each kind of file; absent until it has begun
 */
public record Decision(
        long number,
        long run,
        long epoch,
        String owner,
        NodeAddress door,
        long commit,
        List<Long> nextOffsets,
        LogMark mark,
        List<EpochLog> logs,
        List<String> receipts,
        Map<String, String> moves,
        @Nullable Manifest manifest,
        @Nullable Map<String, RetentionProgress> retired) {
    /** The state of a topic that nobody has claimed. It is never stored. */
    public static Decision none(int partitions) {
        return new Decision(
                0,
                0,
                0,
                "",
                new NodeAddress("", "", 0),
                0,
                Collections.nCopies(partitions, 0L),
                LogMark.START,
                List.of(),
                List.of(),
                Map.of(),
                null,
                null);
    }

    /** The claim that follows this decision, for an owner that has closed the log at {@code firstEntry}. */
    public Decision claim(long newRun, NodeAddress newDoor, long firstEntry) {
        long next = number + 1;
        List<EpochLog> all = new ArrayList<>(logs);
        all.add(new EpochLog(next, firstEntry));
        String newOwner = UUID.randomUUID().toString();
        List<EpochLog> needed = EpochLog.from(all, mark.entries());
        return new Decision(
                next,
                newRun,
                next,
                newOwner,
                newDoor,
                commit,
                nextOffsets,
                mark,
                needed,
                receipts,
                Map.of(),
                null,
                retired);
    }

    public RetentionProgress retired(Artifact.Kind kind) {
        return retired == null
                ? RetentionProgress.NOTHING
                : retired.getOrDefault(kind.label(), RetentionProgress.NOTHING);
    }
}
