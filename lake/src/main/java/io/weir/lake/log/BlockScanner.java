package io.weir.lake.log;

import static java.util.Objects.requireNonNull;

import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the directories of the blocks that one listing of a shared log has, and adds them to its index. */
final class BlockScanner {
    private static final int WINDOW_BYTES = 32 << 10;
    private static final int CHUNKS_AT_ONCE = 64;

    private final Store store;
    private final String log;
    private final ChunkFolder chunks;
    private final NavigableMap<Long, Long> sizes;
    private final long end;
    private final BlockIndex index;
    private final Map<Long, byte[]> beginnings = new HashMap<>();
    private long synced = -1;
    private long windowChunk = -1;
    private long windowStart;
    private byte[] window = {};

    /** @param end of the log if it is closed, or else {@link Long#MAX_VALUE} */
    BlockScanner(String log, ChunkFolder chunks, NavigableMap<Long, Long> sizes, long end, BlockIndex index) {
        this.store = chunks.store();
        this.log = log;
        this.chunks = chunks;
        this.sizes = sizes;
        this.end = end;
        this.index = index;
    }

    /**
     * Returns -1 at the log's end, or else a block that was durable and is not whole. A listing is not of one moment, so it may
     * have that proof and lack the block. Only a scan of a later listing steps over it.
     *
     * @param suspect what the scan before returned
     */
    long scan(long suspect) throws IOException {
        for (BlockIndex.Cursor at = index.next(); at.block() < end; at = index.next()) {
            Map.Entry<Long, Long> holder = sizes.floorEntry(at.block());
            long chunk = holder == null ? at.chunk() : holder.getKey();
            long position = chunk == at.chunk() ? at.position() : 0;
            long left = holder == null || chunk < at.chunk() ? 0 : Math.max(0, holder.getValue() - position);
            BlockDirectory head = left == 0 ? null : head(chunk, position, left);
            if (head != null && head.number() == at.block() && head.blockSize() <= left) {
                index.add(head, chunks, chunk, position);
                continue;
            }
            boolean cutShort = head != null && head.number() == at.block();
            byte[] rest = left == 0 || cutShort
                    ? new byte[0]
                    : store.read(chunks.path(chunk), position, Math.toIntExact(left));
            Map.Entry<Long, BlockDirectory> found = cutShort
                    ? Map.entry(0L, requireNonNull(head))
                    : BlockDirectory.search(log, rest).orElse(null);
            cutShort |= found == null && BlockDirectory.isCutShort(rest, at.block());
            // A crash can cut only an append: a chunk appears with its first block whole.
            if (cutShort && (left == 0 || position > 0) && !wasDurable(at.block())) {
                return -1;
            }
            if (at.block() != suspect) {
                return at.block();
            }
            stepOver(at, new BlockIndex.Cursor(at.block(), chunk, position), rest.length, found);
        }
        return -1;
    }

    private void stepOver(
            BlockIndex.Cursor from,
            BlockIndex.Cursor damaged,
            int length,
            Map.@Nullable Entry<Long, BlockDirectory> found) {
        long following = Math.min(end, Objects.requireNonNullElse(sizes.higherKey(from.block()), end));
        long number = found == null ? -1 : found.getValue().number();
        if (found != null && found.getKey() >= 0 && number >= from.block() && number < following) {
            long start = damaged.position() + found.getKey();
            if (number > from.block()) {
                index.lose(from, new BlockIndex.Cursor(number, damaged.chunk(), start));
            }
            index.add(found.getValue(), chunks, damaged.chunk(), start);
        } else {
            long next = following < Long.MAX_VALUE ? following : from.block() + 1;
            index.lose(from, new BlockIndex.Cursor(next, damaged.chunk(), damaged.position() + length));
        }
    }

    private boolean wasDurable(long block) throws IOException {
        for (Map.Entry<Long, Long> later :
                sizes.tailMap(block, false).descendingMap().entrySet()) {
            if (later.getKey() >= block + LogAppender.writesAtOnce(store)) {
                return true;
            }
            BlockDirectory head = head(later.getKey(), 0, later.getValue());
            if (head != null && head.number() - head.overlap() > block) {
                return true;
            }
        }
        return end < Long.MAX_VALUE;
    }

    private @Nullable BlockDirectory head(long chunk, long position, long left) throws IOException {
        if (chunk != synced) {
            // A folder shows bytes before they are durable, and their writer may have died.
            store.sync(chunks.path(chunk));
            synced = chunk;
        }
        int at = fill(chunk, position, BlockDirectory.HEADER_BYTES, left);
        int size = BlockDirectory.declaredSize(window, at);
        if (size < 0 || size > left) {
            return null;
        }
        at = fill(chunk, position, size, left);
        return BlockDirectory.parse(log, window, at)
                .filter(found -> !found.isCopy())
                .map(BlockDirectory.Found::directory)
                .orElse(null);
    }

    /** Has the window cover so many bytes from a position, and returns where that is in it. */
    private int fill(long chunk, long position, int length, long left) throws IOException {
        if (chunk != windowChunk
                || position < windowStart
                || position + Math.min(length, left) > windowStart + window.length) {
            window = position == 0 && length <= WINDOW_BYTES
                    ? beginning(chunk)
                    : store.read(chunks.path(chunk), position, (int) Math.min(left, Math.max(length, WINDOW_BYTES)));
            windowChunk = chunk;
            windowStart = position;
        }
        return (int) (position - windowStart);
    }

    /** In a bucket each block is a chunk, and fetching them one after another would take a round trip each. */
    private byte[] beginning(long chunk) throws IOException {
        if (!beginnings.containsKey(chunk)) {
            List<Map.Entry<Long, Long>> next = sizes.tailMap(chunk, true).entrySet().stream()
                    .limit(CHUNKS_AT_ONCE)
                    .toList();
            List<byte[]> read = store.readRanges(next.stream()
                    .map(listed -> new Store.Range(
                            chunks.path(listed.getKey()), 0, (int) Math.min(WINDOW_BYTES, listed.getValue())))
                    .toList());
            beginnings.clear();
            IntStream.range(0, next.size())
                    .forEach(at -> beginnings.put(next.get(at).getKey(), read.get(at)));
        }
        return requireNonNull(beginnings.get(chunk));
    }
}
