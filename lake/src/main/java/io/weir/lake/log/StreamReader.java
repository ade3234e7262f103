package io.weir.lake.log;

import io.weir.lake.memory.MemoryPool;
import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;

/** Reads one stream's entries from a shared log, or from where they were moved to. */
final class StreamReader implements EpochReader {
    private static final int ENTRIES_AT_ONCE = 4096;

    private final Store store;
    private final SharedLog log;
    private final LogStream stream;
    private final MovedEntries moved;
    private List<MovedEntries.Run> runs = List.of();
    private long runsAsOfFloor;
    private long next;
    private long foundEnd = -1;
    private boolean foundClosed;
    private boolean doubted;

    StreamReader(Store store, SharedLog log, LogStream stream, MovedEntries moved, long firstEntry) {
        this.store = store;
        this.log = log;
        this.stream = stream;
        this.moved = moved;
        this.next = firstEntry;
    }

    @Override
    public long next() {
        return next;
    }

    @Override
    public List<LogEntry> read(long end, MemoryPool.Charge large) throws IOException {
        List<LogEntry> entries = fetch(end, large);
        if (entries.isEmpty()) {
            log.refresh();
            entries = fetch(end, large);
        }
        return entries;
    }

    private List<LogEntry> fetch(long end, MemoryPool.Charge large) throws IOException {
        List<LogEntry> entries = new ArrayList<>();
        try {
            List<EntryPlace> places =
                    locate().stream().filter(place -> place.entry() < end).toList();
            if (places.isEmpty() || places.get(0).entry() != next) {
                return entries;
            }
            EntryPlace first = places.get(0);
            if (first.size() > LogReader.WINDOW_BYTES) {
                large.close();
                // Arrays of this size can take the collector twice their room.
                large.await(2L * first.size());
                EntryFormat.read(store, first.path(), first.position(), first.size())
                        .filter(entry -> entry.number() == next)
                        .ifPresent(entries::add);
            } else {
                for (ByteBuffer bytes : EntryPlace.readSome(store, places)) {
                    if (!isEntry(bytes, next + entries.size())) {
                        break;
                    }
                    entries.add(EntryFormat.decode(first.path(), bytes.array(), bytes.position()));
                }
            }
        } catch (NoSuchFileException | EOFException trimmedOrLost) {
            // Which it is shows after the next look.
        }
        next += entries.size();
        return entries;
    }

    private static boolean isEntry(ByteBuffer bytes, long number) {
        return EntryFormat.intact(bytes.array(), bytes.position())
                && EntryFormat.declaredSize(bytes.array(), bytes.position()) == bytes.remaining()
                && EntryFormat.declaredNumber(bytes.array(), bytes.position()) == number;
    }

    /** The known places from the next entry on, or from the first that there is after it. */
    private List<EntryPlace> locate() throws IOException {
        BlockIndex index = log.index();
        List<EntryPlace> shared = index.places(stream, next, ENTRIES_AT_ONCE);
        if (!shared.isEmpty() && shared.get(0).entry() == next) {
            return shared;
        }
        // Entries are moved before the floor passes them, so the files are listed after the floor is read.
        long floor = index.floor();
        if (floor != runsAsOfFloor) {
            runs = moved.list();
            runsAsOfFloor = floor;
        }
        for (MovedEntries.Run run : runs) {
            if (run.last() >= next
                    && (shared.isEmpty() || run.first() < shared.get(0).entry())) {
                try {
                    return moved.places(run, log).stream()
                            .filter(place -> place.entry() >= next)
                            .toList();
                } catch (NoSuchFileException committed) {
                    // Or lost. Either way, it leaves a gap.
                }
            }
        }
        return shared;
    }

    /** The first entry that is still kept, from the next one on. */
    OptionalLong firstKept() throws IOException {
        log.refresh();
        return locate().stream().mapToLong(EntryPlace::entry).findFirst();
    }

    @Override
    public boolean stepOver(long end, Log.Visitor visitor, MemoryPool.Charge large) throws IOException {
        long floor = log.index().floor();
        EntryPlace known = locate().stream().findFirst().orElse(null);
        if (known == null && end == Long.MAX_VALUE) {
            if (!doubted && log.index().mayHaveLostEndOf(stream)) {
                doubted = true;
                visitor.gap(LogGap.suspected(log.folder(), next));
            }
            return false;
        }
        boolean placed = known != null && known.entry() == next;
        byte[] remains = known != null && placed ? known.remains(store) : new byte[0];
        log.refresh();
        // It may have been written or moved since it was looked for.
        if (isEntry(ByteBuffer.wrap(remains), next)
                || log.index().floor() != floor
                || !Objects.equals(known, locate().stream().findFirst().orElse(null))) {
            return true;
        }
        visitor.gap(new LogGap(known != null && placed ? known.path() : log.folder(), next, remains));
        next = known == null ? end : Math.min(end, Math.max(next + 1, known.entry()));
        return true;
    }

    @Override
    public void lookAgain() {
        foundEnd = -1;
    }

    @Override
    public List<LogEntry> readFound(MemoryPool.Charge large) throws IOException {
        if (foundEnd < 0) {
            log.refresh();
            foundClosed = log.isClosed();
            foundEnd = log.index().endOf(stream);
        }
        // What was moved out comes before all that the index has, and has an end of its own.
        long end = foundEnd == 0 ? Long.MAX_VALUE : foundEnd;
        List<LogEntry> entries = fetch(end, large);
        while (entries.isEmpty() && next < end && stepOver(Long.MAX_VALUE, entry -> {}, large)) {
            entries = fetch(end, large);
        }
        foundEnd = Math.max(foundEnd, foundEnd == 0 ? log.index().endOf(stream) : 0);
        return entries;
    }

    @Override
    public boolean secure() throws IOException {
        return foundClosed || log.isSecure();
    }

    @Override
    public OptionalLong timeOfNext() throws IOException {
        if (log.index().endOf(stream) <= next) {
            log.refresh();
        }
        for (EntryPlace place : locate()) {
            if (place.entry() == next && place.size() >= EntryFormat.HEADER_BYTES) {
                return OptionalLong.of(EntryFormat.declaredTime(
                        store.read(place.path(), place.position(), EntryFormat.HEADER_BYTES), 0));
            }
        }
        return OptionalLong.empty();
    }
}
