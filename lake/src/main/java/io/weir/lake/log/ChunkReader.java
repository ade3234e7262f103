package io.weir.lake.log;

import io.weir.lake.error.CorruptLakeException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Reads the consecutive entries of one epoch's log, a few megabytes at a time. */
final class ChunkReader {
    /** Just under the size at which the collector would give each window a region of its own. */
    private static final int WINDOW_BYTES = (4 << 20) - 1024;

    private static final int WINDOW_CHUNKS = 64;

    private final ChunkFolder chunks;
    private NavigableMap<Long, Long> sizes = new TreeMap<>();
    private long next;
    private long chunk = -1;
    private long position;

    ChunkReader(ChunkFolder chunks, long firstEntry) {
        this.chunks = chunks;
        this.next = firstEntry;
    }

    long next() {
        return next;
    }

    /** Some entries from the next one on and before {@code end}; none if the next one is not there. */
    List<LogEntry> read(long end) throws IOException {
        List<LogEntry> entries = new ArrayList<>();
        readListed(end, entries);
        if (entries.isEmpty()) {
            sizes = chunks.list();
            readListed(end, entries);
        }
        return entries;
    }

    private void readListed(long end, List<LogEntry> entries) throws IOException {
        while (entries.isEmpty() && next < end) {
            Map.Entry<Long, Long> holder = sizes.floorEntry(next);
            if (holder == null) {
                return;
            }
            if (holder.getKey() != chunk) {
                chunk = holder.getKey();
                position = 0;
            }
            long size = holder.getValue();
            if (position == 0 && size <= WINDOW_BYTES) {
                readSmallChunks(end, entries);
                return;
            }
            long before = position;
            parse(window(size), end, entries);
            if (position == before) {
                return;
            }
        }
    }

    /** In a bucket each entry is a chunk, and fetching them one after another would take a round trip each. */
    private void readSmallChunks(long end, List<LogEntry> entries) throws IOException {
        List<Long> wanted = new ArrayList<>();
        long bytes = 0;
        for (Map.Entry<Long, Long> listed : sizes.subMap(chunk, end).entrySet()) {
            bytes += listed.getValue();
            if (bytes > WINDOW_BYTES || wanted.size() == WINDOW_CHUNKS) {
                break;
            }
            wanted.add(listed.getKey());
        }
        List<byte[]> contents =
                chunks.store().readAll(wanted.stream().map(chunks::path).toList());
        for (int index = 0; index < wanted.size() && wanted.get(index) <= next; index++) {
            chunk = wanted.get(index);
            position = 0;
            parse(contents.get(index), end, entries);
        }
    }

    /** The bytes from the current position: enough for the entry there, if the chunk has that many. */
    private byte[] window(long size) throws IOException {
        long left = size - position;
        if (left < LogEntry.HEADER_BYTES) {
            return new byte[0];
        }
        byte[] bytes = chunks.store().read(chunks.path(chunk), position, (int) Math.min(left, WINDOW_BYTES));
        long needed = LogEntry.declaredSize(bytes, 0);
        return needed > bytes.length && needed <= left
                ? chunks.store().read(chunks.path(chunk), position, (int) needed)
                : bytes;
    }

    private void parse(byte[] bytes, long end, List<LogEntry> entries) throws IOException {
        String path = chunks.path(chunk);
        for (int at = 0; next < end && LogEntry.intact(bytes, at); ) {
            LogEntry entry = LogEntry.decode(path, bytes, at);
            if (entry.number() > next) {
                throw new CorruptLakeException(path, "has entry " + entry.number() + " where " + next + " belongs");
            }
            if (entry.number() == next) {
                entries.add(entry);
                next++;
            }
            at += entry.size();
            position += entry.size();
        }
    }

    /**
     * After {@link #read} found nothing: makes what was read durable, and checks that this is the log's end. A crash
     * leaves half an entry, or a few chunks past a gap, that nobody was told of. Anything more is damage, and going on
     * would lose acknowledged messages.
     */
    void confirmEnd() throws IOException {
        Long size = sizes.get(chunk);
        boolean more = !sizes.isEmpty() && sizes.lastKey() >= next + LogAppender.writesAtOnce(chunks.store());
        if (size != null) {
            chunks.store().sync(chunks.path(chunk));
            if (size > position) {
                byte[] rest = chunks.store().read(chunks.path(chunk), position, (int) (size - position));
                more |= LogEntry.occursIn(rest, next + 1);
            }
        }
        if (more) {
            throw missing();
        }
    }

    CorruptLakeException missing() {
        return new CorruptLakeException(chunks.folder(), "log entry " + next + " is damaged or missing");
    }
}
