package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogReader;
import io.weir.lake.message.Batch;
import io.weir.lake.resend.ProducerReceipts;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.util.List;

/**
 * The one way in which a topic comes to have an owner, after any kind of stop or none: finish the last decision,
 * close the log, replay it, and claim the topic. It reads nothing but the lake.
 */
final class Recovery {
    private final String topic;
    private final ProducerReceipts producers;
    private final long[] nextOffsets;
    private LogMark head;
    private Decision decision;

    private Recovery(String topic, Decision last, ProducerReceipts producers) {
        this.topic = topic;
        this.producers = producers;
        this.nextOffsets =
                last.nextOffsets().stream().mapToLong(Long::longValue).toArray();
        this.head = last.mark();
        this.decision = last;
    }

    static Recovery claim(OwnerContext ownerContext, TopicDefinition definition) throws IOException {
        Lake lake = ownerContext.lake();
        String topic = definition.name();
        Decisions decisions = lake.decisions(topic);
        while (true) {
            Decision last = decisions.last().orElse(Decision.none(definition.partitions()));
            // After reading the decision: a later run registers before it claims, so its log is never closed here.
            lake.runs().check(ownerContext.run());
            decisions.finish(last);
            if (decisions.manifests().has(last.commit() + 1) && isLast(decisions, last)) {
                throw new CorruptLakeException(
                        Layout.privateTopic(topic),
                        "has no decision for manifest " + (last.commit() + 1) + "; restore " + Layout.PRIVATE
                                + "/, which is part of the lake");
            }
            Recovery recovery;
            try {
                recovery = new Recovery(topic, last, new ReceiptFiles(lake.store(), topic).load(last.receipts()));
                recovery.replayAndClose(lake.log(topic), last.logs());
            } catch (IOException e) {
                if (isLast(decisions, last)) {
                    throw e;
                }
                // The old committer decided once more, and trimmed what was being read.
                continue;
            }
            recovery.decision = last.claim(ownerContext.run(), ownerContext.door(), recovery.head.entries());
            if (decisions.decide(recovery.decision)) {
                decisions.sweep(recovery.decision);
                return recovery;
            }
        }
    }

    private static boolean isLast(Decisions decisions, Decision decision) throws IOException {
        return decisions.last().map(Decision::number).orElse(0L) == decision.number();
    }

    private void replayAndClose(Log log, List<EpochLog> logs) throws IOException {
        if (logs.isEmpty()) {
            return;
        }
        EpochLog open = logs.get(logs.size() - 1);
        LogReader closed = log.reader(logs, head.entries());
        while (head.entries() < open.firstEntry()) {
            for (LogEntry entry : closed.read(open.firstEntry())) {
                replay(entry);
            }
        }
        log.close(open.epoch(), head.entries(), this::replay);
    }

    private void replay(LogEntry entry) throws IOException {
        for (Batch batch : entry.batches()) {
            if (batch.firstOffset() != nextOffsets[batch.partition()]) {
                throw new CorruptLakeException(
                        Layout.privateTopic(topic),
                        "log entry " + entry.number() + " has offset " + batch.firstOffset() + " of partition "
                                + batch.partition() + " where " + nextOffsets[batch.partition()] + " belongs");
            }
            nextOffsets[batch.partition()] = batch.nextOffset();
        }
        producers.addAll(entry.receipts());
        head = head.after(entry);
    }

    Decision claim() {
        return decision;
    }

    /** The end of the log. */
    LogMark head() {
        return head;
    }

    long[] nextOffsets() {
        return nextOffsets.clone();
    }

    ProducerReceipts producers() {
        return producers;
    }
}
