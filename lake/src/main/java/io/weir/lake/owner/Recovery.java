package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.DamagedLogException;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.resend.KeyIndex;
import io.weir.lake.resend.KeyRunFiles;
import io.weir.lake.resend.Receipt;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.resend.RecentReceipts;
import io.weir.lake.salvage.LogSalvage;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one way in which a topic comes to have an owner, after any kind of stop or none: finish the last decision,
 * close the log, replay it, and claim the topic. It reads nothing but the lake.
 */
final class Recovery {
    private final OwnerContext context;
    private final Lake lake;
    private final String topic;
    private final Decision last;
    private final KeyIndex committedKeys;
    private RecentReceipts receipts;
    private long[] nextOffsets;
    private LogMark head;
    private Decision claim;
    private GroupCommit sharedLog;
    private long clockFloor;
    private long firstUncommittedMicros = Long.MAX_VALUE;

    private Recovery(OwnerContext context, String topic, Decision last, int partitions) throws IOException {
        this.context = context;
        this.lake = context.lake();
        this.topic = topic;
        this.last = last;
        this.claim = last;
        this.sharedLog = context.log().current();
        this.committedKeys = new KeyIndex(new KeyRunFiles(lake.store(), topic)).advanceTo(last.keys());
        this.receipts = committedReceipts();
        this.nextOffsets = Arrays.copyOf(last.nextOffsetsArray(), partitions);
        this.head = last.mark();
    }

    /**
     * @param before the end of the log as the owner before knew it, if that was this task. The claim then yields to any
     *     other task's, or two would take the topic from each other for ever
     */
    static Recovery claim(OwnerContext context, TopicDefinition definition, TopicOwner.@Nullable Head before)
            throws IOException {
        Lake lake = context.lake();
        String topic = definition.name();
        Decisions decisions = lake.decisions(topic);
        while (true) {
            Decision last = decisions.last().orElse(Decision.none(definition.partitions()));
            // After reading the decision: a later run registers before it claims, so its log is never closed here.
            lake.runs().check(context.run());
            if (before != null && !last.door().equals(context.door())) {
                throw new FencedException(Layout.privateTopic(topic));
            }
            boolean reusesName = last.nextOffsets().isEmpty();
            if (!reusesName && last.nextOffsets().size() != definition.partitions()) {
                throw new CorruptLakeException(
                        Layout.privateTopic(topic) + "/definitions",
                        "gives " + definition.partitions() + " partitions, and the topic has "
                                + last.nextOffsets().size());
            }
            Recovery recovery;
            try {
                decisions.finish(last);
                decisions.checkAgreement(last);
                recovery = new Recovery(context, topic, last, definition.partitions());
                if (reusesName) {
                    recovery.closeLogOfRemoval();
                    recovery.claim = last.next()
                            .partitions(definition.partitions())
                            .claim(
                                    context.run(),
                                    context.door(),
                                    last.mark(),
                                    recovery.sharedLog.log().name())
                            .build();
                } else {
                    recovery.recover(before);
                }
            } catch (IOException e) {
                if (decisions.last().map(Decision::number).orElse(0L) != last.number()) {
                    // The old committer decided once more, and trimmed what was being read.
                    continue;
                }
                throw e instanceof NoSuchFileException gone
                                && last.receiptFiles().stream().anyMatch(String.valueOf(gone.getFile())::endsWith)
                        ? new CorruptLakeException(gone.getFile(), "is missing")
                        : e;
            }
            if (decisions.decide(recovery.claim)) {
                context.log().claimed();
                List<EpochLog> logs = recovery.claim.logs();
                lake.log(topic).open(logs.get(logs.size() - 1), recovery.claim.owner());
                recovery.claim
                        .damage()
                        .forEach(damage -> OperatorLog.warn(
                                "topic " + topic + " is damaged: " + damage.summary() + "; run weir repair"));
                decisions.sweep(recovery.claim);
                recovery.clockFloor = lake.clockFloor().read();
                return recovery;
            }
        }
    }

    /** A removal that was cut short has left messages there, and only a closed log is trimmed without its writer. */
    private void closeLogOfRemoval() throws IOException {
        for (EpochLog log : last.logs()) {
            if (log.shared() != null && !log.shared().equals(sharedLog.log().name())) {
                lake.sharedLogs().named(log.shared()).close();
            }
        }
    }

    private RecentReceipts committedReceipts() throws IOException {
        return new RecentReceipts(new ReceiptFiles(lake.store(), topic).load(last.receipts()));
    }

    private void recover(TopicOwner.@Nullable Head before) throws IOException {
        Log log = lake.log(topic);
        boolean whole;
        sharedLog.release(topic);
        try {
            whole = log.close(
                    last.logs(), head.entries(), this::replay, sharedLog.log().name());
        } catch (DamagedLogException e) {
            whole = false;
        }
        // A log whose last file is gone looks whole, except to those who saw more of it. They are asked after closing.
        long[] seen = LogSalvage.seenByGroups(lake, topic, nextOffsets.length);
        for (int partition = 0; partition < seen.length; partition++) {
            seen[partition] = Math.max(seen[partition], before == null ? 0 : before.nextOffsets()[partition]);
            whole &= seen[partition] <= nextOffsets[partition];
        }
        DecisionBuilder next = last.next();
        if (!whole) {
            LogSalvage.Result saved = new LogSalvage(lake, topic, last, true).ofDecidedLogs(seen);
            next = saved.after(last);
            receipts = committedReceipts();
            nextOffsets = last.nextOffsetsArray();
            head = last.mark();
            log.inspect(List.of(saved.log()), head.entries(), this::replay);
            if (!head.equals(saved.head())) {
                throw new IOException("the salvaged log of topic " + topic + " is not as it was written");
            }
        }
        // A salvage closes even this task's own.
        sharedLog = context.log().current();
        claim = next.claim(context.run(), context.door(), head, sharedLog.log().name())
                .build();
    }

    private void replay(LogEntry entry) throws IOException {
        for (Batch batch : entry.batches()) {
            if (batch.firstOffset() != nextOffsets[batch.partition()]) {
                throw new CorruptLakeException(
                        Layout.privateTopic(topic) + "/log",
                        "entry " + entry.number() + " has offset " + batch.firstOffset() + " of partition "
                                + batch.partition() + " where " + nextOffsets[batch.partition()] + " belongs");
            }
            nextOffsets[batch.partition()] = batch.nextOffset();
            Frames first = batch.frames();
            if (first.nextKept()) {
                firstUncommittedMicros = Math.min(firstUncommittedMicros, first.ingestedAtMicros());
            }
        }
        Receipt.decodeAll(entry.receipts()).forEach(receipts::add);
        head = head.after(entry);
    }

    Decision claim() {
        return claim;
    }

    /** What the claim names. */
    GroupCommit sharedLog() {
        return sharedLog;
    }

    /** The end of the log. */
    LogMark head() {
        return head;
    }

    /** No new message may get an earlier time. */
    long timeMicros() {
        return Math.max(head.timeMicros(), clockFloor);
    }

    /** At least as far as any earlier owner has said that the topic is complete. */
    long completeUntilMicros() {
        return Math.min(timeMicros(), firstUncommittedMicros);
    }

    long[] nextOffsets() {
        return nextOffsets.clone();
    }

    RecentReceipts receipts() {
        return receipts;
    }

    KeyIndex committedKeys() {
        return committedKeys;
    }
}
