package io.weir.lake.decision;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.weir.lake.chain.Checksummed;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.resend.KeyRun;
import io.weir.lake.run.NodeAddress;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The whole private state of a topic, after one step: a claim by a new owner, or a commit. Both extend one chain, so
 * after a claim no committer of an earlier epoch can decide anything.
 *
 * @param run the job that the owner belongs to
 * @param epoch the number of the owner's claim
 * @param owner random, so that two claims of one number never have equal bytes
 * @param door where the owner can be reached
 * @param nextOffsets empty once the topic is removed
 * @param commit the number of the latest manifest, counting this decision's
 * @param mark how much of the log is committed
 * @param logs where the rest of the log is; the last is the owner's
 * @param receipts the files that hold the producers' receipts up to the mark
 * @param keys the same for idempotency keys, oldest first
 * @param moves from staged paths to final ones, to be made before the manifest is written
 * @param manifest absent in a claim, and in a commit that changes no files
 * @param summary the commit of the latest summary, or 0
 * @param damage what has been met since the last repair
 * @param failure why this epoch can commit nothing more. Its owner then claims the topic again
 * @param replay the latest decision of this epoch that had the owner emit the uncommitted log again
 * @param erasure the decision that ended the latest erasure. No upkeep that began before it can commit its files
 */
@Checksummed(format = 3)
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
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<KeyRun> keys,
        Map<String, String> moves,
        @Nullable Manifest manifest,
        long summary,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<Damage> damage,
        @Nullable String failure,
        @Nullable Long replay,
        @Nullable Long erasure) {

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
                List.of(),
                Map.of(),
                null,
                0,
                List.of(),
                null,
                null,
                null);
    }

    /** Only what was staged from this emission of the log may be committed. It is the number of a claim or a replay. */
    public long emission() {
        return replay == null ? epoch : replay;
    }

    /** 0 if there has been none. */
    public long lastErasure() {
        return erasure == null ? 0 : erasure;
    }

    /** Starts the decision that follows this one, with the same state and nothing to do. */
    public DecisionBuilder next() {
        return new DecisionBuilder(this);
    }

    public long[] nextOffsetsArray() {
        return nextOffsets.stream().mapToLong(Long::longValue).toArray();
    }

    /** The names of all the files in {@code receipts/} that it needs. */
    public List<String> receiptFiles() {
        return Stream.concat(receipts.stream(), keys.stream().map(KeyRun::name)).toList();
    }
}
