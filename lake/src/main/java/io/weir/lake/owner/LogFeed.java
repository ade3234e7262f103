package io.weir.lake.owner;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogReader;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.task.RetriedTask;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hands the job every durable entry after the last commit, once and in order. New entries wait in memory while the
 * shared budget lasts. Otherwise they are read back from the log, so acknowledgements never wait for the sinks.
 */
final class LogFeed {
    private final String topic;
    private final OwnerContext ownerContext;
    private final List<EpochLog> logs;
    private final Consumer<IOException> onDamage;
    private final RetriedTask readBack;
    private final Deque<Queued> queue = new ArrayDeque<>();
    private final long[] durableOffsets;
    private LogMark durable;
    private long queuedEnd;
    private boolean closed;
    private @Nullable LogReader reader;
    private @Nullable Reservation awaited;

    /** @param onDamage hears that the log cannot be read back, which only a new owner can mend */
    LogFeed(String topic, OwnerContext ownerContext, Recovery recovery, Consumer<IOException> onDamage) {
        this.onDamage = onDamage;
        this.topic = topic;
        this.ownerContext = ownerContext;
        this.logs = recovery.claim().logs();
        this.queuedEnd = recovery.claim().mark().entries();
        this.durable = recovery.head();
        this.durableOffsets = recovery.nextOffsets();
        this.readBack = new RetriedTask("read the log of topic " + topic, ownerContext.readBacks(), this::readBack);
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
        MemoryPool.Charge charge = ownerContext.lake().memory().tail().charge();
        if (!closed && entry.number() == queuedEnd && charge.tryRaiseTo(entry.size())) {
            queue.add(new Queued(entry, List.of(charge)));
            queuedEnd++;
        }
        ownerContext.wake().accept(topic);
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
        next.release();
        return next.entry();
    }

    /** Hands out the entries from this one on again. */
    synchronized void rewind(long entry) {
        queue.forEach(Queued::release);
        queue.clear();
        queuedEnd = entry;
        ownerContext.wake().accept(topic);
    }

    private void readBack() throws IOException {
        long from;
        long end;
        MemoryPool.Charge room;
        synchronized (this) {
            from = queuedEnd;
            end = durable.entries();
            if (closed || !queue.isEmpty() || from == end) {
                giveUpRoom();
                return;
            }
            room = takeRoom();
        }
        if (room == null) {
            return;
        }
        LogReader resumed = reader != null && reader.next() == from
                ? reader
                : ownerContext.lake().log(topic).reader(logs, from);
        // One that fails is not used again: its listing may name a chunk that has been trimmed.
        reader = null;
        List<MemoryPool.Charge> charges =
                List.of(room, ownerContext.lake().log(topic).charge());
        boolean queued = false;
        try {
            List<LogEntry> entries = resumed.read(end, charges.get(1));
            room.resize(Math.min(LogReader.WINDOW_BYTES, heapBytes(entries)));
            queued = enqueue(entries, charges);
            reader = resumed;
        } catch (CorruptLakeException e) {
            onDamage.accept(e);
        } finally {
            if (!queued) {
                charges.forEach(MemoryPool.Charge::close);
            }
        }
        ownerContext.wake().accept(topic);
    }

    /** Nothing while it waits its turn, which takes no thread. The work is then asked for again. */
    private MemoryPool.@Nullable Charge takeRoom() {
        if (awaited == null) {
            MemoryPool.Charge charge = ownerContext.lake().memory().readBacks().charge();
            awaited = new Reservation(charge, charge.reserve(LogReader.WINDOW_BYTES));
            if (!awaited.granted().isDone()) {
                var unused = awaited.granted().thenRunAsync(readBack::request, ownerContext.readBacks());
            }
        }
        MemoryPool.Charge room = awaited.granted().isDone() ? awaited.charge() : null;
        awaited = room == null ? awaited : null;
        return room;
    }

    private void giveUpRoom() {
        if (awaited != null) {
            awaited.granted().cancel(false);
            awaited.charge().close();
            awaited = null;
        }
    }

    /** Entries are slices of what was read, which may have other topics' between them. */
    private static long heapBytes(List<LogEntry> entries) {
        return entries.stream()
                .flatMap(entry -> entry.batches().stream())
                .map(Batch::bytes)
                .distinct()
                .mapToLong(array -> array.length)
                .sum();
    }

    private synchronized boolean enqueue(List<LogEntry> entries, List<MemoryPool.Charge> charges) {
        if (closed || entries.get(0).number() != queuedEnd) {
            return false;
        }
        for (int index = 0; index < entries.size(); index++) {
            // The last to leave gives the memory back.
            queue.add(new Queued(entries.get(index), index == entries.size() - 1 ? charges : List.of()));
        }
        queuedEnd += entries.size();
        return true;
    }

    synchronized void close() {
        closed = true;
        readBack.close();
        giveUpRoom();
        queue.forEach(Queued::release);
        queue.clear();
    }

    private record Reservation(MemoryPool.Charge charge, CompletableFuture<@Nullable Void> granted) {}

    private record Queued(LogEntry entry, List<MemoryPool.Charge> charges) {
        void release() {
            charges.forEach(MemoryPool.Charge::close);
        }
    }
}
