package io.weir.sinks.delivery;

import io.weir.lake.group.GroupState.Progress;
import io.weir.lake.history.HistoryReader;
import io.weir.lake.history.HistoryReader.Read;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.store.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A group's messages from all partitions, fetched only as they are asked for: from the tail if it has them, else from
 * the lake. A partition may take half of the memory that the others leave, so a stuck one stops no other.
 */
final class GroupFetcher {
    private static final long PREFETCH_BYTES = 4 << 20;

    /** One read can take a small budget whole. Partitions that hold nothing may then go over it by this much. */
    private static final long OVERDRAFT_BYTES = 16 << 20;

    /** Messages from one partition before the next has its turn. */
    private static final int TURN = 256;

    private final TopicDelivery topic;
    private final DeliveryResources resources;
    private final Executor mailbox;
    private final Listener listener;
    private final HistoryReader reader;
    private final List<PartitionCursor> cursors = new ArrayList<>();
    private int turn;
    private int takenInTurn;
    private long bytes;
    private long reportedBytes;
    private boolean reading;
    private boolean closed;

    GroupFetcher(
            TopicDelivery topic,
            DeliveryResources resources,
            Executor mailbox,
            List<Progress> start,
            Listener listener) {
        this.topic = topic;
        this.resources = resources;
        this.mailbox = mailbox;
        this.listener = listener;
        this.reader = topic.history().reader();
        start.forEach(progress -> cursors.add(new PartitionCursor(cursors.size(), progress)));
    }

    /** The next message that is at hand. If one has to be read, the mailbox has a round when it has been. */
    @Nullable
    PendingMessage take() {
        for (int tried = 0; tried <= cursors.size(); tried++) {
            PendingMessage message = takenInTurn < TURN ? take(cursors.get(turn)) : null;
            if (message != null) {
                takenInTurn++;
                return message;
            }
            turn = (turn + 1) % cursors.size();
            takenInTurn = 0;
        }
        return null;
    }

    private @Nullable PendingMessage take(PartitionCursor cursor) {
        long before = cursor.bytes();
        if (cursor.fetchedBytes() == 0 && mayFetch(cursor)) {
            Batch batch = topic.cached(cursor.partition(), cursor.wanted());
            if (batch != null) {
                cursor.offer(batch);
            }
        }
        PendingMessage message = cursor.take();
        bytes += cursor.bytes() - before;
        if (cursor.takePassedBlanks()) {
            mailbox.execute(listener::passedBlanks);
        }
        return message;
    }

    private boolean mayFetch(PartitionCursor cursor) {
        long free = resources.groupBytes() - bytes;
        return cursor.wanted() < topic.end(cursor.partition())
                && (cursor.bytes() < free || (cursor.bytes() == 0 && free > -OVERDRAFT_BYTES));
    }

    /** Starts a read of the lake for the partitions that need one. */
    void readAhead() {
        if (reading || resources.isFull()) {
            return;
        }
        long[] wanted = new long[cursors.size()];
        long fetched = 0;
        boolean any = false;
        for (PartitionCursor cursor : cursors) {
            boolean needs = cursor.fetchedBytes() == 0
                    && mayFetch(cursor)
                    && topic.cached(cursor.partition(), cursor.wanted()) == null;
            wanted[cursor.partition()] = needs ? cursor.wanted() : HistoryReader.NONE;
            fetched += cursor.fetchedBytes();
            any |= needs;
        }
        if (any && fetched < PREFETCH_BYTES) {
            reading = true;
            CompletableFuture<Read> read = Futures.call(resources.reads(), () -> reader.read(wanted));
            FutureChains.always(
                    read,
                    failure -> mailbox.execute(() -> {
                        reading = false;
                        if (closed) {
                            return;
                        }
                        if (failure == null) {
                            received(read.join());
                        } else {
                            listener.unreadable(failure);
                        }
                    }));
        }
    }

    private void received(Read read) {
        if (read instanceof Read.Batches found) {
            found.batches().forEach(batch -> change(batch.partition(), cursor -> cursor.offer(batch)));
        } else if (read instanceof Read.Removed removed) {
            listener.removed(removed.range());
        }
    }

    void skip(SegmentRange range) {
        change(range.partition(), cursor -> cursor.skipTo(range.lastOffset() + 1));
    }

    void acknowledge(PendingMessage message) {
        change(message.partition, cursor -> cursor.acknowledge(message));
    }

    /** Lets go of what can be fetched again. */
    void dropFetched() {
        cursors.forEach(each -> change(each.partition(), PartitionCursor::dropFetched));
    }

    private void change(int partition, Consumer<PartitionCursor> change) {
        PartitionCursor cursor = cursors.get(partition);
        long before = cursor.bytes();
        change.accept(cursor);
        bytes += cursor.bytes() - before;
    }

    /** Brings the count that all groups share up to date. */
    void reportBytes() {
        long held = closed ? 0 : bytes;
        resources.hold(held - reportedBytes);
        reportedBytes = held;
    }

    List<Progress> progress() {
        return cursors.stream().map(PartitionCursor::progress).toList();
    }

    void close() {
        closed = true;
        reportBytes();
    }

    /** Hears, in the mailbox, of reads that gave no messages. */
    interface Listener {
        /** The same offsets are reported again until they are skipped. */
        void removed(SegmentRange range);

        void unreadable(Throwable failure);

        void passedBlanks();
    }
}
