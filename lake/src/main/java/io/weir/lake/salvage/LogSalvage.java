package io.weir.lake.salvage;

import io.weir.lake.Lake;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogGap;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.resend.Receipt;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Copies all that is sound of a topic's uncommitted log into a new one, with a blank for each message that is lost.
 * Nothing reads that log until a claim names it, so a salvage may be cut short, or run twice at once.
 *
 * <p>No offset may be given twice. A lost message's offset is known if a later message of its partition follows, or its
 * batch's header is left. Otherwise only a count is, so each partition that could have had them is moved on by that many.
 */
public final class LogSalvage implements Log.Visitor, FrameScanner.Findings {
    private static final long MAX_PRECAUTIONARY_BLANKS = 10_000_000;

    private final Lake lake;
    private final String topic;
    private final Decision committed;
    private final boolean writes;
    private final EpochLog target;
    private final SalvagedLog out;
    private final long[] given;
    private final long[] passed;

    /** The partitions that have had no message since some were lost unseen. */
    private final BitSet doubtful = new BitSet();

    private @Nullable LogGap firstGap;
    private long nextEntry;
    private long end = Long.MAX_VALUE;
    private int gaps;
    private boolean receiptsLost;
    /** Of an earlier salvage, which may have had other unacknowledged messages at the offsets that are already taken. */
    private boolean receiptsInDoubt;

    /** At most so many messages have had offsets, unless entries are missing and nothing has told since. */
    private long messagesAtMost;

    private boolean unbounded;

    /** @param writes false only finds out what would be lost, and may be done beside the topic's owner */
    public LogSalvage(Lake lake, String topic, Decision committed, boolean writes) {
        this.lake = lake;
        this.topic = topic;
        this.committed = committed;
        this.writes = writes;
        LogMark mark = committed.mark();
        this.target = new EpochLog(
                committed.number(),
                mark.entries(),
                mark.messages(),
                UUID.randomUUID().toString(),
                null);
        this.out =
                new SalvagedLog(writes ? lake.log(topic).appender(target) : null, mark, committed.nextOffsetsArray());
        this.given = committed.nextOffsetsArray();
        this.passed = new long[given.length];
        this.messagesAtMost = mark.messages();
    }

    /**
     * Salvages the logs that the decision names.
     *
     * @param seen for each partition, an offset before which all are known to have been given
     */
    public Result ofDecidedLogs(long[] seen) throws IOException {
        try (out) {
            System.arraycopy(given, 0, passed, 0, given.length);
            walk(committed.logs(), committed.mark().entries());
            return finish(seen);
        }
    }

    /** Salvages and closes every log there may be, for a topic whose decisions after {@code lastKnown} are lost. */
    public Result ofAllLogs(Decision lastKnown, long[] seen) throws IOException {
        try (out) {
            List<EpochLog> found = lake.log(topic).found();
            for (EpochLog log : possibleLogs(lastTrusted(lastKnown, found), found)) {
                List<EpochLog> later = found.stream()
                        .filter(other -> other.folderName().compareTo(log.folderName()) > 0)
                        .toList();
                end = log.salvage() == null ? Math.min(endOf(later), decidedEndOf(log)) : Long.MAX_VALUE;
                nextEntry = log.firstEntry() < 0 ? nextEntry : log.firstEntry();
                receiptsInDoubt = log.salvage() != null
                        && out.messages() > committed.mark().messages();
                walk(List.of(log.startingAt(nextEntry)), nextEntry);
            }
            return finish(seen);
        }
    }

    /** A committer of the epoch before may have taken the number of a claim that was lost. */
    private static long lastTrusted(Decision lastKnown, List<EpochLog> found) {
        return found.stream()
                .filter(log -> log.salvage() == null && log.epoch() > lastKnown.epoch())
                .mapToLong(log -> log.epoch() - 1)
                .reduce(lastKnown.number(), Math::min);
    }

    private Collection<EpochLog> possibleLogs(long lastKnown, List<EpochLog> found) {
        SortedMap<String, EpochLog> logs = new TreeMap<>();
        // An epoch with no entries yet may have an owner too, who would write on from where the log before ends.
        for (long epoch = lastKnown + 1; epoch < committed.number(); epoch++) {
            EpochLog possible = new EpochLog(epoch, -1);
            logs.put(possible.folderName(), possible);
        }
        committed.logs().forEach(log -> logs.put(log.folderName(), log));
        for (EpochLog log : found) {
            // Not what was swept only in part, nor an earlier salvage that was never claimed.
            if (logs.containsKey(log.folderName())
                    || log.epoch() > lastKnown
                    || (log.epoch() == lastKnown && log.salvage() != null)) {
                logs.put(log.folderName(), log);
            }
        }
        return logs.values();
    }

    /** What an owner wrote after its log was closed must not count, once a later owner has given those offsets anew. */
    private static long endOf(List<EpochLog> later) {
        Optional<EpochLog> next =
                later.stream().filter(log -> log.salvage() == null).findFirst();
        if (next.isEmpty()) {
            return Long.MAX_VALUE;
        }
        return later.get(0).salvage() == null ? next.get().firstEntry() : 0;
    }

    /** The files of the log after it do not tell where that began, once its first entries are trimmed. */
    private long decidedEndOf(EpochLog log) {
        return committed.logs().stream()
                .filter(later -> later.epoch() > log.epoch() && later.salvage() == null)
                .mapToLong(EpochLog::firstEntry)
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }

    private void walk(List<EpochLog> logs, long firstEntry) throws IOException {
        if (writes) {
            lake.log(topic).close(logs, firstEntry, this);
        } else {
            lake.log(topic).inspect(logs, firstEntry, this);
        }
    }

    @Override
    public void visit(LogEntry entry) throws IOException {
        if (entry.number() >= end) {
            return;
        }
        nextEntry = entry.number() + 1;
        if (entry.number() >= committed.mark().entries() && !receiptsInDoubt) {
            out.addReceipts(entry.receipts());
        }
        for (Batch batch : entry.batches()) {
            add(batch);
        }
        counted(entry.messages());
    }

    private void add(Batch batch) throws IOException {
        if (batch.partition() >= given.length) {
            throw new CorruptLakeException(Layout.privateTopic(topic), "has a log with more partitions than the topic");
        }
        passed[batch.partition()] = batch.nextOffset();
        if (batch.nextOffset() > out.nextOffset(batch.partition())) {
            messagesAtMost += batch.count();
            doubtful.clear(batch.partition());
            given[batch.partition()] = 0;
            out.add(batch);
        }
    }

    private void counted(long messages) {
        if (messages != LogEntry.UNKNOWN) {
            messagesAtMost = messages;
            unbounded = false;
        }
    }

    @Override
    public void reached(EpochLog log) {
        counted(Objects.requireNonNullElse(log.messages(), LogEntry.UNKNOWN));
    }

    @Override
    public void gap(LogGap gap) throws IOException {
        if (gap.entry() >= end) {
            return;
        }
        firstGap = firstGap == null ? gap : firstGap;
        gaps++;
        if (gap.remains().length == 0) {
            unknown(0);
            unbounded = true;
            return;
        }
        if (writes) {
            String chunk = gap.path().substring(gap.path().lastIndexOf("/log/"));
            lake.store().put(Layout.aside(topic) + chunk + "." + gap.entry(), gap.remains());
        }
        Optional<LogEntry> mended = EntryFormat.mend(gap.remains());
        if (mended.isPresent()) {
            visit(mended.get());
        }
        new FrameScanner(gap.before(end), given.length, this)
                .scan(mended.map(LogEntry::size).orElse(0));
    }

    @Override
    public long nextOffset(int partition) {
        return out.nextOffset(partition);
    }

    @Override
    public long passed(int partition) {
        return passed[partition];
    }

    @Override
    public long unplaced() {
        return unbounded ? Long.MAX_VALUE / 2 : Math.max(0, messagesAtMost - out.messages());
    }

    @Override
    public void receipts(List<Receipt> receipts) {
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        receipts.forEach(receipt -> receipt.encodeTo(encoded));
        out.addReceipts(encoded.toByteArray());
    }

    @Override
    public void message(int partition, Frames frame) throws IOException {
        boolean certain = !doubtful.get(partition);
        long skipped = Math.max(0, frame.offset() - out.nextOffset(partition));
        messagesAtMost += certain ? skipped : 0;
        add(new Batch(
                partition,
                frame.offset(),
                1,
                frame.bytes(),
                frame.frameStart(),
                frame.frameEnd() - frame.frameStart()));
    }

    @Override
    public void given(int partition, long nextOffset) {
        // Blanks wait for the partition's next message, which is better evidence than an unchecked header.
        messagesAtMost += Math.max(0, nextOffset - Math.max(given[partition], out.nextOffset(partition)));
        given[partition] = nextOffset;
        passed[partition] = nextOffset;
    }

    @Override
    public void unknown(long messages) {
        receiptsLost = true;
        messagesAtMost += messages;
        doubtful.set(0, given.length);
    }

    private Result finish(long[] seen) throws IOException {
        for (int partition = 0; partition < given.length; partition++) {
            out.fill(partition, given[partition], out.timeMicros());
        }
        long unplaced = Math.max(0, messagesAtMost - out.messages());
        long each = Math.min(unplaced, MAX_PRECAUTIONARY_BLANKS / Math.max(1, doubtful.cardinality()));
        for (int partition = 0; partition < given.length; partition++) {
            long guarded = out.nextOffset(partition) + (doubtful.get(partition) ? each : 0);
            receiptsLost |= seen[partition] > guarded;
            out.fill(partition, Math.max(guarded, seen[partition]), out.timeMicros());
        }
        if (firstGap == null && out.blanks().isEmpty()) {
            return new Result(target, out.flush(), null);
        }
        out.addReceipts(Receipt.encodedLoss(out.timeMicros()));
        return new Result(target, out.flush(), describe(each, each < unplaced || unbounded));
    }

    private Damage describe(long precautionary, boolean mayRepeat) {
        LogGap gap = firstGap;
        StringBuilder problem =
                new StringBuilder(gap == null ? "lacks messages that were acknowledged" : gap.problem());
        problem.append(gaps > 1 ? ", and so are others" : "");
        if (!doubtful.isEmpty() && mayRepeat) {
            problem.append("; the last messages of partitions " + doubtful + " may be lost without a trace");
        } else if (!doubtful.isEmpty() && precautionary > 0) {
            problem.append("; partitions " + doubtful + " were each moved on by " + precautionary
                    + ", as they may have had that many more");
        }
        problem.append(receiptsLost ? "; a resend from that time may be stored twice" : "");
        problem.append(out.blanks().isEmpty() && (doubtful.isEmpty() || !mayRepeat) ? "; no message is lost" : "");
        return new Damage(
                gap == null ? Layout.privateTopic(topic) + "/log" : gap.path(), problem.toString(), out.blanks());
    }

    /**
     * A salvaged log, from the decision's mark up to {@code head}.
     *
     * @param damage absent if nothing that was uncommitted was harmed
     */
    public record Result(
            EpochLog log, LogMark head, @Nullable Damage damage) {
        /** The decision's successor, with this log in the place of the others. It lacks only its claim. */
        public DecisionBuilder after(Decision committed) {
            DecisionBuilder next = committed.next().salvaged(log);
            return damage == null ? next : next.damaged(damage);
        }
    }

    /** For each partition, the offset after the last that a group has had acknowledged. */
    public static long[] seenByGroups(Lake lake, String topic, int partitions) throws IOException {
        long[] seen = new long[partitions];
        try {
            for (GroupState group : GroupStore.ofTopic(lake.store(), topic).list()) {
                for (int partition = 0;
                        partition < Math.min(partitions, group.partitions().size());
                        partition++) {
                    seen[partition] = Math.max(
                            seen[partition], group.partitions().get(partition).reached());
                }
            }
        } catch (CorruptLakeException damagedGroup) {
            // Its subscribers are told, and the topic need not wait for that.
        }
        return seen;
    }
}
