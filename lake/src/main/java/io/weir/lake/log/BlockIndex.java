package io.weir.lake.log;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;

/** Where each stream's entries are, in the durable blocks of a shared log from its floor up to {@link #next}. Safe for many threads. */
public final class BlockIndex {
    private final Map<LogStream, Places> streams = new LinkedHashMap<>();
    private Cursor next = new Cursor(0, -1, 0);
    private String path = "";
    private long floor;
    private long lastLost = -1;
    private int entries;
    private boolean outdated;
    private long highestOffered = -1;

    /** A block's number, the chunk that it is in or would be appended to, and its position there. */
    record Cursor(long block, long chunk, long position) {}

    synchronized Cursor next() {
        return next;
    }

    /** No block below this is kept. It is the first of a chunk, or the log's end. */
    public synchronized long floor() {
        return floor;
    }

    /** The first block of the last chunk. */
    public synchronized long lastChunk() {
        return Math.max(floor, next.chunk());
    }

    public synchronized int entries() {
        return entries;
    }

    /** Takes the next block. Both the writer and a scan may bring it, so any other is passed over. */
    synchronized void add(BlockDirectory block, ChunkFolder chunks, long chunk, long position) {
        highestOffered = Math.max(highestOffered, block.number());
        outdated |= block.number() < next.block() && chunk > next.chunk() && chunk >= floor;
        if (block.number() == next.block()) {
            path = chunk == next.chunk() && !path.isEmpty() ? path : chunks.path(chunk);
            block.forEachPlace(path, position, (stream, place) -> {
                Places places = streams.computeIfAbsent(stream, first -> new Places());
                places.all.add(place);
                places.lastBlock = block.number();
            });
            entries += block.items().size();
            next = new Cursor(block.number() + 1, chunk, position + block.blockSize());
        }
    }

    /** Whether it has missed a block of the writer while it was being built, and so passes over all later ones. */
    public synchronized boolean isBehind() {
        return highestOffered >= next.block();
    }

    /** Whether a write that seemed to fail was repeated in a new chunk, after it had been found in the one before. */
    synchronized boolean isOutdated(Cursor listedAt, NavigableMap<Long, Long> chunks) {
        Long following = chunks.higherKey(listedAt.chunk());
        return outdated || (listedAt.chunk() >= 0 && following != null && following < listedAt.block());
    }

    /** Passes over blocks of which nothing is known, unless the writer has brought them meanwhile. */
    synchronized void lose(Cursor from, Cursor to) {
        if (next.equals(from)) {
            lastLost = Math.max(lastLost, to.block() - 1);
            path = "";
            next = to;
        }
    }

    synchronized void lostBefore(long block) {
        lastLost = Math.max(lastLost, block);
    }

    /** The last block that is lost with no trace of whose entries it had, or -1. */
    synchronized long lastLost() {
        return lastLost;
    }

    /** Whether the stream's last entries may have been in such a block. Earlier ones would show as a gap in its numbers. */
    synchronized boolean mayHaveLostEndOf(LogStream stream) {
        Places places = streams.get(stream);
        return lastLost > (places == null ? -1 : places.lastBlock);
    }

    synchronized void raiseFloor(long block, ChunkFolder chunks) {
        if (block > floor) {
            floor = block;
            String bound = chunks.path(block);
            streams.values()
                    .forEach(places -> places.all.removeIf(place -> place.path().compareTo(bound) < 0));
            streams.values().removeIf(places -> places.all.isEmpty());
            entries = streams.values().stream()
                    .mapToInt(places -> places.all.size())
                    .sum();
            next = next.block() <= block ? new Cursor(block, -1, 0) : next;
        }
    }

    public synchronized List<LogStream> streams() {
        return List.copyOf(streams.keySet());
    }

    /** At most so many, from this entry on. */
    public synchronized List<EntryPlace> places(LogStream stream, long entry, int limit) {
        Places places = streams.get(stream);
        if (places == null) {
            return List.of();
        }
        int found = Collections.binarySearch(
                places.all, new EntryPlace(entry, "", 0, 0), Comparator.comparingLong(EntryPlace::entry));
        return places.all.subList(found < 0 ? -found - 1 : found, places.all.size()).stream()
                .limit(limit)
                .toList();
    }

    /** The entry after the stream's last, or 0 if it has none here. */
    synchronized long endOf(LogStream stream) {
        Places places = streams.get(stream);
        return places == null ? 0 : places.all.get(places.all.size() - 1).entry() + 1;
    }

    private static final class Places {
        final List<EntryPlace> all = new ArrayList<>();
        long lastBlock;
    }
}
