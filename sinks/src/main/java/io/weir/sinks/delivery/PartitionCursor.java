package io.weir.sinks.delivery;

import io.weir.lake.group.GroupState.Progress;
import io.weir.lake.group.GroupState.Run;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A group's place in one partition: what is unacknowledged behind it, and what has been fetched ahead of it. */
final class PartitionCursor {
    private final int partition;
    private final Set<PendingMessage> unacknowledged = new LinkedHashSet<>();
    private final Deque<Batch> fetched = new ArrayDeque<>();

    // What an earlier life of the group knew of offsets that this one has yet to reach.
    private final Deque<Run> acknowledgedAhead;
    private final NavigableMap<Long, Integer> failuresAhead;

    private @Nullable Frames frames;
    private boolean passedBlanks;
    private long next;
    private long fetchedBytes;
    private long unacknowledgedBytes;

    PartitionCursor(int partition, Progress progress) {
        this.partition = partition;
        this.acknowledgedAhead = new ArrayDeque<>(progress.acknowledged());
        this.failuresAhead = new TreeMap<>(progress.failures());
        this.next = progress.position();
    }

    int partition() {
        return partition;
    }

    long bytes() {
        return fetchedBytes + unacknowledgedBytes;
    }

    long fetchedBytes() {
        return fetchedBytes;
    }

    /** The first offset that is neither taken nor fetched. */
    long wanted() {
        return fetched.isEmpty() ? next : Math.max(next, fetched.getLast().nextOffset());
    }

    /** Ignores a batch that does not hold the wanted offset. */
    void offer(Batch batch) {
        if (batch.firstOffset() <= wanted() && wanted() < batch.nextOffset()) {
            fetched.add(batch);
            fetchedBytes += weight(batch);
        }
    }

    /** The next message, if it has been fetched. */
    @Nullable
    PendingMessage take() {
        Frames at = advance();
        while (at != null && at.isBlank()) {
            passedBlanks = true;
            skipTo(next + 1);
            at = advance();
        }
        if (at == null) {
            return null;
        }
        PendingMessage message =
                new PendingMessage(partition, at, failuresAhead.isEmpty() ? 0 : failuresAhead.getOrDefault(next, 0));
        unacknowledged.add(message);
        unacknowledgedBytes += message.size() + PendingMessage.OVERHEAD_BYTES;
        skipTo(next + 1);
        return message;
    }

    private @Nullable Frames advance() {
        Batch batch = fetched.peek();
        if (batch == null) {
            return null;
        }
        if (frames == null) {
            frames = batch.frames();
        }
        Frames at = frames;
        do {
            at.next();
        } while (at.offset() < next);
        return at;
    }

    /** Whether blanks have moved it on since the last call, which no member's ack will tell of. */
    boolean takePassedBlanks() {
        boolean passed = passedBlanks;
        passedBlanks = false;
        return passed;
    }

    void skipTo(long offset) {
        next = Math.max(next, offset);
        while (!acknowledgedAhead.isEmpty() && acknowledgedAhead.element().first() <= next) {
            next = Math.max(next, acknowledgedAhead.remove().last() + 1);
        }
        while (!failuresAhead.isEmpty() && failuresAhead.firstKey() < next) {
            failuresAhead.pollFirstEntry();
        }
        while (!fetched.isEmpty() && fetched.element().nextOffset() <= next) {
            fetchedBytes -= weight(fetched.remove());
            frames = null;
        }
    }

    void acknowledge(PendingMessage message) {
        if (unacknowledged.remove(message)) {
            unacknowledgedBytes -= message.size() + PendingMessage.OVERHEAD_BYTES;
        }
    }

    void dropFetched() {
        fetched.clear();
        fetchedBytes = 0;
        frames = null;
    }

    Progress progress() {
        long position =
                unacknowledged.isEmpty() ? next : unacknowledged.iterator().next().offset;
        List<Run> runs = new ArrayList<>();
        Map<Long, Integer> failures = new TreeMap<>(failuresAhead);
        long from = position;
        for (PendingMessage message : unacknowledged) {
            if (from < message.offset) {
                runs.add(new Run(from, message.offset - 1));
            }
            if (message.failures > 0) {
                failures.put(message.offset, message.failures);
            }
            from = message.offset + 1;
        }
        if (from < next) {
            runs.add(new Run(from, next - 1));
        }
        runs.addAll(acknowledgedAhead);
        return new Progress(position, runs, failures);
    }

    /** What a batch will take once each of its messages is pending. */
    private static long weight(Batch batch) {
        return batch.length() + (long) batch.count() * PendingMessage.OVERHEAD_BYTES;
    }
}
