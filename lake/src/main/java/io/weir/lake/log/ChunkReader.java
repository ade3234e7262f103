package io.weir.lake.log;

import io.weir.lake.memory.MemoryPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;

/** Reads a log that has a folder of its own: a salvaged one, or one from before logs were shared. */
final class ChunkReader implements EpochReader {
    /** Just under the size at which the collector would give each window a region of its own. */
    static final int WINDOW_BYTES = (4 << 20) - 1024;

    private static final int WINDOW_CHUNKS = 64;

    private final ChunkFolder chunks;
    private NavigableMap<Long, Long> sizes = new TreeMap<>();
    private long next;
    private long chunk = -1;
    private long position;
    private boolean listed;

    /** The number of the entry at the position, which is below {@code next} on the way to it. */
    private long numberHere;

    ChunkReader(ChunkFolder chunks, long firstEntry) {
        this.chunks = chunks;
        this.next = firstEntry;
    }

    @Override
    public long next() {
        return next;
    }

    @Override
    public List<LogEntry> read(long end, MemoryPool.Charge large) throws IOException {
        List<LogEntry> entries = new ArrayList<>();
        readListed(end, entries, large);
        if (entries.isEmpty()) {
            sizes = chunks.list(next);
            readListed(end, entries, large);
        }
        return entries;
    }

    @Override
    public void lookAgain() {
        listed = false;
    }

    @Override
    public List<LogEntry> readFound(MemoryPool.Charge large) throws IOException {
        if (!listed) {
            sizes = chunks.list(next);
            listed = true;
        }
        List<LogEntry> entries = new ArrayList<>();
        do {
            readListed(Long.MAX_VALUE, entries, large);
        } while (entries.isEmpty() && stepOver(Long.MAX_VALUE, entry -> {}, large));
        return entries;
    }

    @Override
    public OptionalLong timeOfNext() throws IOException {
        return chunks.timeOf(next);
    }

    @Override
    public boolean secure() throws IOException {
        if (!chunks.store().canAppend()) {
            return true;
        }
        sync();
        return !chunks.store().exists(chunks.closingMarker());
    }

    private void readListed(long end, List<LogEntry> entries, MemoryPool.Charge large) throws IOException {
        while (entries.isEmpty() && next < end) {
            Map.Entry<Long, Long> holder = sizes.floorEntry(next);
            if (holder == null) {
                return;
            }
            if (holder.getKey() != chunk) {
                enter(holder.getKey());
            }
            long left = holder.getValue() - position;
            if (position == 0 && left <= WINDOW_BYTES) {
                readSmallChunks(end, entries);
                return;
            }
            if (left < EntryFormat.HEADER_BYTES) {
                return;
            }
            long before = position;
            byte[] bytes = chunks.store().read(chunks.path(chunk), position, (int) Math.min(left, WINDOW_BYTES));
            long size = EntryFormat.declaredSize(bytes, 0);
            if (size <= bytes.length || size > left) {
                parse(bytes, end, entries);
            } else if (numberHere < next) {
                position += size;
                numberHere++;
            } else {
                large.close();
                // Arrays of this size can take the collector twice their room.
                large.await(2 * size);
                EntryFormat.read(chunks.store(), chunks.path(chunk), position, size)
                        .ifPresent(entry -> take(entry, entries));
            }
            if (position == before) {
                return;
            }
        }
    }

    private void enter(long first) {
        chunk = first;
        numberHere = first;
        position = 0;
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
            enter(wanted.get(index));
            parse(contents.get(index), end, entries);
        }
    }

    private void parse(byte[] bytes, long end, List<LogEntry> entries) throws IOException {
        int at = 0;
        while (next < end && EntryFormat.intact(bytes, at) && EntryFormat.declaredNumber(bytes, at) == numberHere) {
            LogEntry entry = EntryFormat.decode(chunks.path(chunk), bytes, at);
            take(entry, entries);
            at += entry.size();
        }
    }

    private void take(LogEntry entry, List<LogEntry> entries) {
        if (entry.number() == numberHere) {
            if (numberHere++ == next) {
                entries.add(entry);
                next++;
            }
            position += entry.size();
        }
    }

    /** A crash leaves half an entry at the end, or a few chunks past a gap, that nobody was told of. */
    @Override
    public boolean stepOver(long end, Log.Visitor visitor, MemoryPool.Charge large) throws IOException {
        Map.Entry<Long, Long> holder = sizes.floorEntry(next);
        long following = Math.min(end, Objects.requireNonNullElse(sizes.higherKey(next), end));
        boolean wasDurable = end < Long.MAX_VALUE || isProvenDurable(large);
        // A listing is not of one moment, so it may have the proof and lack the entry.
        if (wasDurable && !Objects.equals(holder, chunks.list(next).floorEntry(next))) {
            sizes = chunks.list(next);
            return true;
        }
        if (holder != null && position < holder.getValue()) {
            byte[] rest =
                    chunks.store().read(chunks.path(chunk), position, Math.toIntExact(holder.getValue() - position));
            int sound = nextSoundEntry(rest);
            if (wasDurable || sound < rest.length || !EntryFormat.isCutShort(rest, numberHere)) {
                stepOverDamage(rest, sound, following, visitor);
                return true;
            }
        }
        if (wasDurable) {
            visitor.gap(new LogGap(chunks.folder(), next, new byte[0]));
            next = following;
        }
        return wasDurable;
    }

    private boolean isProvenDurable(MemoryPool.Charge large) throws IOException {
        for (long later : sizes.tailMap(next, false).descendingKeySet()) {
            if (later >= next + LogAppender.writesAtOnce(chunks.store())
                    || new ChunkReader(chunks, later)
                            .read(later + 1, large).stream().anyMatch(entry -> later - entry.overlap() > next)) {
                return true;
            }
        }
        return false;
    }

    private int nextSoundEntry(byte[] rest) {
        int at = 0;
        while (at < rest.length && !(EntryFormat.isHeader(rest, at, numberHere + 1) && EntryFormat.intact(rest, at))) {
            at++;
        }
        return at;
    }

    private void stepOverDamage(byte[] rest, int length, long following, Log.Visitor visitor) throws IOException {
        long first = numberHere;
        if (length < rest.length) {
            numberHere = EntryFormat.declaredNumber(rest, length);
        } else {
            boolean single = length >= EntryFormat.HEADER_BYTES && EntryFormat.declaredSize(rest, 0) == length;
            numberHere = (single ? numberHere : next) + 1;
        }
        position += length;
        if (numberHere > next) {
            visitor.gap(new LogGap(chunks.path(chunk), first, Arrays.copyOf(rest, length)).before(following));
            next = Math.min(numberHere, following);
        }
    }

    /** Makes what was read durable, as its writer may have died before it did that. */
    void sync() throws IOException {
        if (sizes.containsKey(chunk)) {
            chunks.store().sync(chunks.path(chunk));
        }
    }
}
