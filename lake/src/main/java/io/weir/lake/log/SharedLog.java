package io.weir.lake.log;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.ByteParts;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The log that one ingest task writes for all its topics: blocks numbered from 0, each with entries of any of them. Any process
 * may read, close and trim it. Safe for many threads.
 */
public final class SharedLog {
    private static final byte[] EMPTY = {};
    private static final Pattern MARKER = Pattern.compile("(floor|lost)-00(\\d{18})");
    private static final long OPEN = Long.MAX_VALUE;

    private final Store store;
    private final String name;
    private final ChunkFolder chunks;

    /** Scans take turns, so that many readers share the work of one. */
    private final Object scanning = new Object();

    private volatile BlockIndex index = new BlockIndex();
    private volatile long end = OPEN;
    private volatile long trimmedBelow;

    SharedLog(Store store, String name) {
        this.store = store;
        this.name = name;
        this.chunks = new ChunkFolder(store, Layout.SHARED_LOGS + "/" + name);
    }

    /** The first block that does not count. Of all who close a log, the first to write this decides. */
    @Checksummed
    private record End(long block) {}

    public String name() {
        return name;
    }

    String folder() {
        return chunks.folder();
    }

    /** As far as it is known here. */
    public BlockIndex index() {
        return index;
    }

    /** As far as it is known here. */
    public boolean isClosed() {
        return end != OPEN;
    }

    /** How far the floor may rise. The last chunk of an open log stays, as it may yet grow. */
    public long trimLimit() {
        return isClosed() ? end : index.lastChunk();
    }

    /** Whether a chunk lies wholly below a block that begins one. */
    public boolean isBelow(EntryPlace place, long block) {
        return place.path().compareTo(chunks.path(block)) < 0;
    }

    public long chunkOf(EntryPlace place) {
        return ChunkFolder.firstOf(place.path());
    }

    /** For the log's one writer. */
    public LogAppender appender() {
        return new LogAppender(chunks);
    }

    /** For the log's writer. */
    public ByteParts encode(BlockDirectory directory, List<ByteBuffer> entries) {
        return directory.around(entries, name);
    }

    /** Tells of a block that is durable, as are all before it. It spares this process the reading. */
    public void written(BlockDirectory directory, LogAppender.Position position) {
        index.add(directory, chunks, position.chunk(), position.offset());
    }

    /** Brings the index up to all that was durable before this call. */
    public void refresh() throws IOException {
        synchronized (scanning) {
            BlockIndex target = index;
            long limit = end;
            long suspect = -1;
            long missedAt = -1;
            do {
                BlockIndex.Cursor before = target.next();
                // The names of markers sort after those of chunks.
                List<Store.Entry> files = store.listAfter(
                        folder(), folder() + "/" + Layout.padded(Math.max(target.floor(), before.chunk())));
                if (limit == OPEN && files.stream().anyMatch(file -> file.path().equals(endMarker()))) {
                    limit = readEnd();
                }
                NavigableMap<Long, Long> sizes = ChunkFolder.sizes(files);
                if (before.block() > limit || target.isOutdated(before, sizes)) {
                    target = new BlockIndex();
                    suspect = OPEN;
                    continue;
                }
                applyMarkers(files, target);
                try {
                    suspect = new BlockScanner(name, chunks, sizes.tailMap(target.floor(), true), limit, target)
                            .scan(suspect);
                } catch (NoSuchFileException trimmed) {
                    if (missedAt == target.floor()) {
                        throw trimmed;
                    }
                    missedAt = target.floor();
                    suspect = OPEN;
                }
            } while (suspect >= 0);
            // In this order, so that a log that is known to be closed has its whole index.
            index = target;
            end = limit;
        }
    }

    /** One that is damaged is worked out again from the stopper, by the next who closes the log. */
    private long readEnd() throws IOException {
        try {
            return JsonRecords.read(store, endMarker(), End.class)
                    .map(End::block)
                    .orElse(OPEN);
        } catch (CorruptLakeException damaged) {
            return OPEN;
        }
    }

    private void applyMarkers(List<Store.Entry> files, BlockIndex target) {
        for (Store.Entry file : files) {
            Matcher marker = MARKER.matcher(file.name());
            if (marker.matches() && marker.group(1).equals("floor")) {
                target.raiseFloor(Long.parseLong(marker.group(2)), chunks);
            } else if (marker.matches()) {
                target.lostBefore(Long.parseLong(marker.group(2)));
            }
        }
    }

    private String endMarker() {
        return folder() + "/end";
    }

    /** Whether every closer will keep the blocks that the index has by now. */
    boolean isSecure() throws IOException {
        return !store.canAppend() || !store.exists(chunks.closingMarker());
    }

    /** Stops the writer, for all its topics. Afterwards the index has every block that was acknowledged, and perhaps a few more. */
    public void close() throws IOException {
        refresh();
        if (isClosed()) {
            return;
        }
        store.create(chunks.closingMarker(), EMPTY);
        long stopper = -1;
        while (true) {
            refresh();
            // The stopper's number may have been free only because its block was trimmed, while the writer went on.
            if (isClosed() || stopper >= index.floor()) {
                break;
            }
            long next = index.next().block();
            stopper = store.create(chunks.path(next), EMPTY) ? next : -1;
        }
        if (!isClosed()) {
            byte[] found = JsonRecords.encode(new End(stopper));
            if (!store.create(endMarker(), found) && readEnd() == OPEN) {
                store.put(endMarker(), found);
            }
            refresh();
        }
    }

    /**
     * Deletes the chunks below a block, at most {@link #trimLimit}. All that they hold must be committed, or moved out.
     *
     * @param thorough also finds what a write that had timed out has left
     */
    public void trim(long block, boolean thorough) throws IOException {
        BlockIndex known = index;
        long before = known.floor();
        long floor = Math.max(block, before);
        // By name: a versioned bucket lists a folder ever more slowly, since it keeps a marker for each delete.
        boolean byName =
                !store.canAppend() && !thorough && !isClosed() && trimmedBelow == before && known.lastLost() < before;
        List<Store.Entry> files = byName ? List.of() : store.list(folder());
        if (floor > before) {
            keepTraceOfLoss(known, files);
            // First, as a reader takes a chunk that is missing above the floor for lost.
            store.create(floorMarker(floor), EMPTY);
            known.raiseFloor(floor, chunks);
        }
        Stream<String> old = byName
                ? Stream.concat(
                        LongStream.range(before, floor).mapToObj(chunks::path),
                        Stream.of(floorMarker(before)).filter(marker -> floor > before))
                : files.stream()
                        .filter(file -> ChunkFolder.holdsEntries(file)
                                ? floor >= end || file.path().compareTo(chunks.path(floor)) < 0
                                : file.name().startsWith("floor-")
                                        && file.path().compareTo(floorMarker(floor)) < 0)
                        .map(Store.Entry::path);
        store.deleteAll(old.toList());
        trimmedBelow = floor;
    }

    private String floorMarker(long block) {
        return folder() + "/floor-" + Layout.padded(block);
    }

    /** A topic that is claimed later must still hear of it. */
    private void keepTraceOfLoss(BlockIndex known, List<Store.Entry> files) throws IOException {
        long lost = known.lastLost();
        if (lost >= known.floor()) {
            Long holder = ChunkFolder.sizes(files).floorKey(lost);
            Optional<byte[]> bytes = holder == null || (!store.canAppend() && holder < lost)
                    ? Optional.empty()
                    : store.read(chunks.path(holder));
            if (bytes.isPresent()) {
                store.put(Layout.SHARED_ASIDE + "/" + name + "-" + holder, bytes.get());
            }
            store.create(folder() + "/lost-" + Layout.padded(lost), EMPTY);
        }
    }
}
