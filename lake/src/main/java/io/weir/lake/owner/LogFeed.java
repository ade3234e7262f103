package io.weir.lake.owner;

import io.weir.lake.RetriedTask;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogReader;
import io.weir.lake.message.Batch;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hands the job every durable entry after the last commit, once and in order. New entries wait in memory while the
 * shared allowance lasts. Otherwise they are read back from the log, so acknowledgements never wait for the sinks.
 */
final class LogFeed {
    private final String topic;
    private final Ownership ownership;
    private final List<EpochLog> logs;
    private final RetriedTask readBack;
    private final Deque<Queued> queue = new ArrayDeque<>();
    private final long[] durableOffsets;
    private LogMark durable;
    private long queuedEnd;
    private boolean closed;
    private @Nullable LogReader reader;

    LogFeed(String topic, Ownership ownership, Recovery recovery) {
        this.topic = topic;
        this.ownership = ownership;
        this.logs = recovery.claim().logs();
        this.queuedEnd = recovery.claim().mark().entries();
        this.durable = recovery.head();
        this.durableOffsets = recovery.nextOffsets();
        this.readBack = new RetriedTask("read the log of topic " + topic, ownership.scheduler(), this::readBack);
    }

    synchronized TopicOwner.Head head() {
        return new TopicOwner.Head(durable, durableOffsets.clone());
    }

    synchronized long durableBytes() {
        return durable.bytes();
    }

    synchronized void add(LogEntry entry) {
        durable = durable.after(entry);
        for (Batch batch : entry.batches()) {
            durableOffsets[batch.partition()] = batch.nextOffset();
        }
        if (!closed && entry.number() == queuedEnd && ownership.tailBytes().tryAcquire(entry.size())) {
            queue.add(new Queued(entry, entry.size()));
            queuedEnd++;
        }
        ownership.wake().accept(topic);
    }

    /** The next entry, if it is at hand. If it is only in the log, the owner's task is woken once it has been read. */
    synchronized @Nullable LogEntry poll() {
        Queued next = queue.poll();
        if (next == null) {
            if (queuedEnd < durable.entries()) {
                readBack.request();
            }
            return null;
        }
        ownership.tailBytes().release(next.permits());
        return next.entry();
    }

    private void readBack() throws IOException {
        long from;
        long end;
        synchronized (this) {
            from = queuedEnd;
            end = durable.entries();
            if (!queue.isEmpty() || from == end) {
                return;
            }
        }
        LogReader resumed = reader != null && reader.next() == from
                ? reader
                : ownership.lake().log(topic).reader(logs, from);
        // One that fails is not used again: its listing may name a chunk that has been trimmed.
        reader = null;
        List<LogEntry> entries = resumed.read(end);
        reader = resumed;
        synchronized (this) {
            // Outside the allowance, which other topics could hold for ever. It is one read for each topic at most.
            entries.forEach(entry -> queue.add(new Queued(entry, 0)));
            queuedEnd += entries.size();
        }
        ownership.wake().accept(topic);
    }

    synchronized void close() {
        closed = true;
        readBack.close();
        queue.forEach(queued -> ownership.tailBytes().release(queued.permits()));
        queue.clear();
    }

    private record Queued(LogEntry entry, int permits) {}
}
