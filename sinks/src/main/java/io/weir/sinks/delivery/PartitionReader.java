package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.lake.history.History;
import io.weir.lake.history.HistoryReader;
import io.weir.lake.log.LogEntry;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.store.Futures;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one topic during one epoch for callers that keep their own offsets, as Kafka's consumers do. Safe for many threads. */
public final class PartitionReader {
    /** New entries are kept in the tail for this long after the last call. */
    private static final long IN_USE_NANOS = TimeUnit.SECONDS.toNanos(60);

    private static final int IDLE_READERS = 16;

    /** For one partition in one read, which is about 5 million of them. */
    private static final int MAX_SKIPPED_BYTES = 256 << 20;

    private final TopicOwner owner;
    private final History history;
    private final DeliveryResources resources;
    private final List<TailCache.Tail> tails;

    /** What was read from the lake, since the next call mostly wants the rest of it. */
    private final List<TailCache.Tail> blocks;

    private final Deque<Cursor> idle = new ArrayDeque<>();
    private final Set<Waiter> waiting = ConcurrentHashMap.newKeySet();
    private volatile ReadAhead readAhead = ReadAhead.NONE;
    private volatile long usedAt = System.nanoTime();
    private volatile @Nullable Status ended;

    PartitionReader(TopicOwner owner, History history, List<TailCache.Tail> tails, DeliveryResources resources) {
        this.owner = owner;
        this.history = history;
        this.resources = resources;
        this.tails = tails;
        this.blocks =
                Stream.generate(resources.blocks()::newTail).limit(tails.size()).toList();
        owner.afterEachEntry(this::accept);
    }

    private void accept(LogEntry entry) {
        if (System.nanoTime() - usedAt < IN_USE_NANOS && ended == null) {
            entry.batches().forEach(batch -> tails.get(batch.partition()).add(batch));
        }
        if (!waiting.isEmpty()) {
            resources.turns().execute(this::wake);
        }
    }

    public int partitions() {
        return tails.size();
    }

    /** Completes once one of the partitions has its offset. Complete it to stop waiting. */
    public CompletableFuture<Boolean> await(Map<Integer, Long> offsets) {
        Waiter waiter = new Waiter(offsets);
        waiting.add(waiter);
        FutureChains.always(waiter.arrival, failure -> waiting.remove(waiter));
        waiter.check(owner.head().nextOffsets());
        return waiter.arrival;
    }

    private void wake() {
        long[] ends = owner.head().nextOffsets();
        waiting.forEach(waiter -> waiter.check(ends));
    }

    /**
     * What each partition has from its offset on, in the order given, as far as the limits allow. Sizes are those of frames.
     *
     * @param atLeastOne whether the first message is given even if it is larger
     */
    public CompletableFuture<List<Part>> read(List<Wanted> parts, int maxBytes, boolean atLeastOne) {
        usedAt = System.nanoTime();
        ReadAhead early = readAhead;
        CompletableFuture<?> turn =
                parts.stream().anyMatch(early.parts()::contains) ? early.done() : ReadAhead.NONE.done();
        return turn.thenCompose(ready -> {
            long[] ends = history.head().nextOffsets();
            boolean atHand = parts.stream()
                    .allMatch(part -> part.offset() >= history.earliestKnown(part.partition())
                            && (part.offset() == ends[part.partition()] || hasKeptAtHand(part)));
            return Futures.call(atHand ? Runnable::run : resources.reads(), () -> {
                List<Part> found = new Pass(parts, ends, maxBytes, atLeastOne, !atHand).run();
                startReadAhead(parts, found, ends, maxBytes);
                return found;
            });
        });
    }

    /** Decompresses what a caller that is behind will want next, while it deals with this. A topic has one such read at a time. */
    private synchronized void startReadAhead(List<Wanted> parts, List<Part> found, long[] ends, int maxBytes) {
        List<Wanted> next = new ArrayList<>();
        for (int index = 0; index < parts.size() && readAhead.done().isDone(); index++) {
            Wanted part = parts.get(index);
            List<Batch> batches = found.get(index).batches();
            long offset = batches.isEmpty()
                    ? Long.MAX_VALUE
                    : batches.get(batches.size() - 1).nextOffset();
            if (offset < ends[part.partition()] && tails.get(part.partition()).holding(offset) == null) {
                next.add(new Wanted(part.partition(), offset, part.maxBytes()));
            }
        }
        if (!next.isEmpty()) {
            // The caller's own read meets any failure again.
            readAhead = new ReadAhead(
                    next,
                    Futures.call(resources.reads(), () -> new Pass(next, ends, maxBytes, false, true).run())
                            .handle((cached, failure) -> true));
        }
    }

    private boolean hasKeptAtHand(Wanted part) {
        Batch batch = cached(part.partition(), part.offset());
        return batch != null && batch.from(part.offset()).frames().nextKept();
    }

    private @Nullable Batch cached(int partition, long offset) {
        Batch batch = tails.get(partition).holding(offset);
        return batch == null ? blocks.get(partition).holding(offset) : batch;
    }

    /** Gives the history to work that blocks, once it is certain that this owner's end of the log is the true one. */
    public <T> CompletableFuture<T> search(Search<T> search) {
        return Futures.call(resources.reads(), () -> {
            checkNotReplaced();
            return search.in(history);
        });
    }

    /** An idle owner does not notice a later one. */
    private void checkNotReplaced() throws IOException {
        String topic = owner.definition().name();
        if (resources.lake().decisions(topic).last().orElseThrow().epoch() != owner.epoch()) {
            owner.replaced();
            throw new IOException("topic " + topic + " has a new owner");
        }
    }

    void end(Status status) {
        ended = status;
        blocks.forEach(TailCache.Tail::clear);
        wake();
    }

    /** One that has stopped in one of these places has its segment open, or stands at that place in the log. */
    private synchronized Cursor cursorFor(List<Wanted> parts) {
        for (Cursor cursor : idle) {
            if (parts.stream().anyMatch(cursor::isNear)) {
                idle.remove(cursor);
                return cursor;
            }
        }
        long[] reached = new long[partitions()];
        Arrays.fill(reached, HistoryReader.NONE);
        return new Cursor(history.reader(), reached.clone(), reached);
    }

    private synchronized void keep(Cursor cursor) {
        idle.addFirst(cursor);
        if (idle.size() > IDLE_READERS) {
            idle.removeLast();
        }
    }

    /** One call of {@link #await}. */
    private final class Waiter {
        final CompletableFuture<Boolean> arrival = new CompletableFuture<>();
        private final Map<Integer, Long> offsets;

        Waiter(Map<Integer, Long> offsets) {
            this.offsets = offsets;
        }

        void check(long[] ends) {
            Status status = ended;
            if (status != null) {
                arrival.completeExceptionally(status.asRuntimeException());
            } else if (offsets.entrySet().stream().anyMatch(wanted -> wanted.getValue() < ends[wanted.getKey()])) {
                arrival.complete(true);
            }
        }
    }

    /** One call of {@link #read}. */
    private final class Pass {
        private final List<Wanted> parts;
        private final long[] ends;
        private final boolean mayBlock;
        private long leftBytes;
        private boolean owesOne;
        private @Nullable Cursor cursor;

        Pass(List<Wanted> parts, long[] ends, int maxBytes, boolean atLeastOne, boolean mayBlock) {
            this.parts = parts;
            this.ends = ends;
            this.leftBytes = maxBytes;
            this.owesOne = atLeastOne;
            this.mayBlock = mayBlock;
        }

        private Part read(Wanted part) throws IOException {
            int partition = part.partition();
            long earliest = history.earliestKnown(partition);
            // A consumer that is told "out of range" starts over or skips ahead, so that is never said from memory.
            if (part.offset() > ends[partition]) {
                checkNotReplaced();
            } else if (part.offset() < earliest) {
                earliest = history.earliest()[partition];
            }
            boolean inRange = part.offset() >= earliest && part.offset() <= ends[partition];
            List<Batch> batches = new ArrayList<>();
            long room = Math.min(part.maxBytes(), leftBytes);
            // Some clients never get past an answer with only blanks, so those before the first message take no room.
            Batch blanks = null;
            long skipped = 0;
            for (long offset = part.offset();
                    skipped < MAX_SKIPPED_BYTES && inRange && offset < ends[partition] && (room > 0 || owesOne); ) {
                Batch batch = cached(partition, offset);
                if (batch == null && mayBlock) {
                    batch = load(partition, offset);
                    inRange = batch != null || !batches.isEmpty();
                }
                if (batch == null) {
                    break;
                }
                Batch rest = batch.from(offset).before(ends[partition]);
                Frames first = rest.frames();
                if (batches.isEmpty() && !first.nextKept()) {
                    blanks = rest;
                    skipped += rest.length();
                    offset = rest.nextOffset();
                    continue;
                }
                blanks = null;
                rest = batches.isEmpty() ? rest.from(first.offset()) : rest;
                Batch taken = rest.upTo(room, owesOne);
                if (taken.count() > 0) {
                    batches.add(taken);
                }
                owesOne = false;
                leftBytes -= taken.length();
                room = taken.count() < rest.count() ? 0 : room - taken.length();
                offset = taken.nextOffset();
            }
            return new Part(inRange, earliest, ends[partition], blanks == null || !inRange ? batches : List.of(blanks));
        }

        /** Nothing if retention has taken the offset. */
        private @Nullable Batch load(int partition, long offset) throws IOException {
            Cursor open = cursor == null ? cursorFor(parts) : cursor;
            cursor = open;
            long[] wanted = new long[ends.length];
            Arrays.fill(wanted, HistoryReader.NONE);
            parts.forEach(part -> wanted[part.partition()] = firstUncached(part));
            wanted[partition] = offset;
            Batch found = null;
            while (found == null
                    && open.reader().readFor(partition, wanted) instanceof HistoryReader.Read.Batches some) {
                if (some.batches().isEmpty()) {
                    throw new IOException("the log lacks offset " + offset + " of partition " + partition);
                }
                for (Batch batch : some.batches()) {
                    found = found == null && batch.partition() == partition ? batch : found;
                    wanted[batch.partition()] = batch.nextOffset();
                    open.passed(batch);
                    if (ended == null) {
                        blocks.get(batch.partition()).add(batch);
                    }
                }
            }
            return found;
        }

        private long firstUncached(Wanted part) {
            long offset = part.offset();
            for (Batch batch = cached(part.partition(), offset);
                    batch != null;
                    batch = cached(part.partition(), offset)) {
                offset = batch.nextOffset();
            }
            return offset >= 0 && offset < ends[part.partition()] ? offset : HistoryReader.NONE;
        }

        List<Part> run() throws IOException {
            List<Part> found = new ArrayList<>();
            for (Wanted part : parts) {
                found.add(read(part));
            }
            if (cursor != null) {
                keep(cursor);
            }
            return found;
        }
    }

    private record ReadAhead(List<Wanted> parts, CompletableFuture<Boolean> done) {
        static final ReadAhead NONE = new ReadAhead(List.of(), CompletableFuture.completedFuture(true));
    }

    /** A reader, with the offsets of the last batch that it gave in each partition. */
    private record Cursor(HistoryReader reader, long[] from, long[] to) {
        void passed(Batch batch) {
            from[batch.partition()] = batch.firstOffset();
            to[batch.partition()] = batch.nextOffset();
        }

        boolean isNear(Wanted part) {
            return part.offset() >= from[part.partition()] && part.offset() <= to[part.partition()];
        }
    }

    /** The partition must exist. */
    public record Wanted(int partition, long offset, int maxBytes) {}

    /** @param batches consecutive, with nothing but blanks between the wanted offset and the first */
    public record Part(boolean inRange, long earliest, long end, List<Batch> batches) {}

    /** Work that may block. */
    public interface Search<T> {
        T in(History history) throws IOException;
    }
}
