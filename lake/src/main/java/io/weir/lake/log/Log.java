package io.weir.lake.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A topic's write-ahead log: entries numbered from 0 with no gaps, in a folder for each epoch that wrote some. */
public final class Log {
    private static final byte[] EMPTY = {};
    private static final Pattern FOLDER = Pattern.compile("00(\\d{18})(?:-(.+))?");

    private final Store store;
    private final String folder;
    private final MemoryPool largeEntries;

    public Log(Store store, String topic, MemoryPool largeEntries) {
        this.store = store;
        this.folder = Layout.privateTopic(topic) + "/log";
        this.largeEntries = largeEntries;
    }

    /**
     * Leaves a trace of a claim before its owner writes. Should the claim's file be lost, its number could be claimed again,
     * and two owners would share a log.
     *
     * @throws FencedException if the epoch has another owner
     */
    public void open(long epoch, String owner) throws IOException {
        ChunkFolder chunks = chunks(new EpochLog(epoch, 0));
        if (!store.create(chunks.ownerMarker(), owner.getBytes(UTF_8))) {
            throw new FencedException(chunks.folder());
        }
    }

    public LogAppender appender(EpochLog log) {
        return new LogAppender(chunks(log));
    }

    /** Reads from an entry on, in the logs that a decision names. */
    public LogReader reader(List<EpochLog> logs, long firstEntry) {
        return new LogReader(this, logs, firstEntry);
    }

    /** For {@link LogReader#read}. */
    public MemoryPool.Charge charge() {
        return largeEntries.charge();
    }

    /** The time of one entry of the logs that a decision names, unless it is not written yet or has been trimmed. */
    public OptionalLong timeOf(List<EpochLog> logs, long entry) throws IOException {
        try {
            return logs.isEmpty()
                    ? OptionalLong.empty()
                    : chunks(EpochLog.from(logs, entry).get(0)).timeOf(entry);
        } catch (NoSuchFileException trimmed) {
            return OptionalLong.empty();
        }
    }

    /**
     * Ends the last of a decision's logs, even an empty one, so that its writer can have nothing more acknowledged. Gives
     * the visitor each entry from {@code firstEntry} on: every acknowledged one, and perhaps a few that were about to be.
     */
    public void close(List<EpochLog> logs, long firstEntry, Visitor visitor) throws IOException {
        walk(logs, firstEntry, visitor, true);
    }

    /** As {@link #close}, but it writes nothing, so the log may go on. */
    public void inspect(List<EpochLog> logs, long firstEntry, Visitor visitor) throws IOException {
        walk(logs, firstEntry, visitor, false);
    }

    private void walk(List<EpochLog> logs, long firstEntry, Visitor visitor, boolean closing) throws IOException {
        for (int index = 0; index < logs.size(); index++) {
            ChunkFolder chunks = chunks(logs.get(index));
            ChunkReader reader =
                    new ChunkReader(chunks, Math.max(firstEntry, logs.get(index).firstEntry()));
            if (index + 1 < logs.size()) {
                walk(reader, logs.get(index + 1).firstEntry(), visitor);
                visitor.reached(logs.get(index + 1));
            } else if (closing) {
                close(chunks, reader, visitor);
            } else {
                walk(reader, Long.MAX_VALUE, visitor);
            }
        }
    }

    private void walk(ChunkReader reader, long end, Visitor visitor) throws IOException {
        for (boolean more = true; more && reader.next() < end; ) {
            try (MemoryPool.Charge large = charge()) {
                List<LogEntry> entries = reader.read(end, large);
                for (LogEntry entry : entries) {
                    visitor.visit(entry);
                }
                more = !entries.isEmpty() || reader.stepOver(end, visitor, large);
            }
        }
    }

    private void close(ChunkFolder chunks, ChunkReader reader, Visitor visitor) throws IOException {
        store.create(chunks.closingMarker(), EMPTY);
        long taken = -1;
        while (true) {
            walk(reader, Long.MAX_VALUE, visitor);
            reader.sync();
            if (taken == reader.next()) {
                reader.stepOver(taken + 1, visitor, charge());
            } else if (store.create(chunks.path(reader.next()), EMPTY)) {
                return;
            } else {
                taken = reader.next();
            }
        }
    }

    /** Every log that has a folder, whether a decision names it or not, each from the first entry that it still holds. */
    public List<EpochLog> found() throws IOException {
        List<EpochLog> logs = new ArrayList<>();
        for (EpochLog log : folders()) {
            NavigableMap<Long, Long> sizes = chunks(log).list(0);
            if (!sizes.isEmpty()) {
                logs.add(new EpochLog(log.epoch(), sizes.firstKey(), null, log.salvage()));
            }
        }
        return logs;
    }

    /** The latest epoch that has a folder of its own, or 0. */
    public long lastEpoch() throws IOException {
        return folders().stream()
                .filter(log -> log.salvage() == null)
                .mapToLong(EpochLog::epoch)
                .max()
                .orElse(0);
    }

    private List<EpochLog> folders() throws IOException {
        return store.folders(folder).stream()
                .map(FOLDER::matcher)
                .filter(Matcher::matches)
                .map(name -> new EpochLog(Long.parseLong(name.group(1)), 0, null, name.group(2)))
                .toList();
    }

    /**
     * Deletes the chunks of a log that hold only entries before {@code entry}, but for the last. That may yet grow, and
     * tells a repair where the log ends.
     *
     * @param trimmed the entry given to the call before, if that is known
     */
    public void trim(EpochLog log, OptionalLong trimmed, long entry) throws IOException {
        ChunkFolder chunks = chunks(log);
        Stream<Long> old;
        if (!store.canAppend() && trimmed.isPresent()) {
            // By name: a versioned bucket lists a folder ever more slowly, since it keeps a marker for each delete.
            old = LongStream.range(Math.max(log.firstEntry(), trimmed.getAsLong() - 1), entry - 1)
                    .boxed();
        } else {
            NavigableMap<Long, Long> sizes = chunks.list(0);
            Long holder = sizes.floorKey(store.canAppend() ? entry : entry - 1);
            old = holder == null ? Stream.empty() : sizes.headMap(holder).keySet().stream();
        }
        store.deleteAll(old.map(chunks::path).toList());
    }

    /** Deletes the entries of every epoch before this one. */
    public void dropBefore(long epoch) throws IOException {
        String bound = chunks(new EpochLog(epoch, 0)).folder();
        store.deleteAll(store.list(folder).stream()
                .filter(entry -> entry.path().compareTo(bound) < 0 && ChunkFolder.holdsEntries(entry))
                .map(Store.Entry::path)
                .toList());
    }

    ChunkFolder chunks(EpochLog log) {
        return new ChunkFolder(store, folder + "/" + log.folderName());
    }

    /** Takes entries in order. */
    public interface Visitor {
        void visit(LogEntry entry) throws IOException;

        /** Unless this throws, the entries after the gap follow. */
        default void gap(LogGap gap) throws IOException {
            throw new DamagedLogException(gap.path(), gap.problem());
        }

        /** The log before this one has ended. */
        default void reached(EpochLog log) {}
    }
}
