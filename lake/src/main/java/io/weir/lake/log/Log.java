package io.weir.lake.log;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A topic's write-ahead log: entries numbered from 0 with no gaps, which each epoch writes to the {@link SharedLog} of its task. */
public final class Log {
    private static final byte[] EMPTY = {};
    private static final Pattern FOLDER = Pattern.compile("00(\\d{18})(?:-(.+))?");

    private final Store store;
    private final String topic;
    private final String folder;
    private final SharedLogs sharedLogs;
    private final MemoryPool largeEntries;

    public Log(Store store, String topic, SharedLogs sharedLogs, MemoryPool largeEntries) {
        this.store = store;
        this.topic = topic;
        this.folder = Layout.privateTopic(topic) + "/log";
        this.sharedLogs = sharedLogs;
        this.largeEntries = largeEntries;
    }

    /** Who writes an epoch's entries, and where. One with no owner keeps any from starting. */
    @Checksummed
    private record Opening(String owner, @Nullable String shared) {}

    /**
     * Leaves a trace of a claim before its owner writes. Should the claim's file be lost, its number could be claimed again,
     * and a repair would not know where its entries are.
     *
     * @throws FencedException if the epoch has another owner, or has been closed
     */
    public void open(EpochLog log, String owner) throws IOException {
        if (!store.create(chunks(log).ownerMarker(), JsonRecords.encode(new Opening(owner, log.shared())))) {
            throw new FencedException(chunks(log).folder());
        }
    }

    /** The log as its owner opened it. That differs from the decision only if a lost claim's number was taken again. */
    private EpochLog asOpened(EpochLog log, boolean closing) throws IOException {
        if (log.salvage() != null) {
            return log;
        }
        String marker = chunks(log).ownerMarker();
        Optional<byte[]> bytes = store.read(marker);
        if (bytes.isEmpty() && closing && !store.create(marker, JsonRecords.encode(new Opening("", log.shared())))) {
            bytes = store.read(marker);
        }
        try {
            String shared = bytes.isEmpty()
                    ? log.shared()
                    : JsonRecords.decode(marker, bytes.get(), Opening.class).shared();
            return new EpochLog(
                    log.epoch(), log.firstEntry(), log.messages(), null, shared == null ? log.shared() : shared);
        } catch (CorruptLakeException bareId) {
            // Before logs were shared, it held only the owner's id.
            return log;
        }
    }

    /** Where the entries of an epoch go that must leave its shared log. */
    public MovedEntries moved(long epoch) {
        return new MovedEntries(
                store,
                new LogStream(topic, epoch),
                chunks(new EpochLog(epoch, 0)).folder());
    }

    EpochReader reader(EpochLog log, long firstEntry) {
        return log.shared() == null
                ? new ChunkReader(chunks(log), firstEntry)
                : streamReader(log.shared(), log.epoch(), firstEntry);
    }

    private StreamReader streamReader(String shared, long epoch, long firstEntry) {
        return new StreamReader(store, sharedLogs.named(shared), new LogStream(topic, epoch), moved(epoch), firstEntry);
    }

    /** For a log with a folder of its own. */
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
                    : reader(EpochLog.from(logs, entry).get(0), entry).timeOfNext();
        } catch (NoSuchFileException trimmed) {
            return OptionalLong.empty();
        }
    }

    /**
     * Ends the last of a decision's logs, even an empty one, so that its writer can have nothing more acknowledged. Gives
     * the visitor each entry from {@code firstEntry} on: every acknowledged one, and perhaps a few that were about to be.
     */
    public void close(List<EpochLog> logs, long firstEntry, Visitor visitor) throws IOException {
        close(logs, firstEntry, visitor, null);
    }

    /**
     * As {@link #close(List, long, Visitor)}, for a task that may have written the last log itself.
     *
     * @param own a shared log that is left open, since the caller writes it, and has no entry of this topic on its way
     * @return false if the last log is not where the decision says, so that only a salvaged copy can be named in the next
     */
    public boolean close(List<EpochLog> logs, long firstEntry, Visitor visitor, @Nullable String own)
            throws IOException {
        if (logs.isEmpty()) {
            return true;
        }
        EpochLog named = logs.get(logs.size() - 1);
        EpochLog last = asOpened(named, true);
        if (last.shared() != null && !last.shared().equals(own)) {
            sharedLogs.named(last.shared()).close();
        }
        walkAllButLast(logs, firstEntry, visitor);
        long first = Math.max(firstEntry, last.firstEntry());
        if (last.shared() == null) {
            close(chunks(last), new ChunkReader(chunks(last), first), visitor);
        } else {
            walk(reader(last, first), Long.MAX_VALUE, visitor);
        }
        return last.equals(named);
    }

    /** As {@link #close}, but it writes nothing, so the log may go on. */
    public void inspect(List<EpochLog> logs, long firstEntry, Visitor visitor) throws IOException {
        walkAllButLast(logs, firstEntry, visitor);
        if (!logs.isEmpty()) {
            EpochLog last = asOpened(logs.get(logs.size() - 1), false);
            walk(reader(last, Math.max(firstEntry, last.firstEntry())), Long.MAX_VALUE, visitor);
        }
    }

    private void walkAllButLast(List<EpochLog> logs, long firstEntry, Visitor visitor) throws IOException {
        for (int index = 0; index + 1 < logs.size(); index++) {
            EpochLog log = logs.get(index);
            walk(
                    reader(log, Math.max(firstEntry, log.firstEntry())),
                    logs.get(index + 1).firstEntry(),
                    visitor);
            visitor.reached(logs.get(index + 1));
        }
    }

    private void walk(EpochReader reader, long end, Visitor visitor) throws IOException {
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
        for (EpochLog named : folders()) {
            EpochLog log = asOpened(named, false);
            OptionalLong first = log.shared() == null
                    ? chunks(log).list(0).keySet().stream()
                            .mapToLong(Long::longValue)
                            .findFirst()
                    : streamReader(log.shared(), log.epoch(), 0).firstKept();
            first.ifPresent(entry -> logs.add(log.startingAt(entry)));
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
                .map(name -> new EpochLog(Long.parseLong(name.group(1)), 0, null, name.group(2), null))
                .toList();
    }

    /**
     * Deletes the files in a log's own folder that hold only entries before {@code entry}. Of chunks it keeps the last, which tells a
     * repair where the log ends.
     */
    public void trim(EpochLog log, long entry) throws IOException {
        if (log.shared() != null) {
            moved(log.epoch()).trim(entry);
            return;
        }
        ChunkFolder chunks = chunks(log);
        NavigableMap<Long, Long> sizes = chunks.list(0);
        Long holder = sizes.floorKey(store.canAppend() ? entry : entry - 1);
        if (holder != null) {
            store.deleteAll(
                    sizes.headMap(holder).keySet().stream().map(chunks::path).toList());
        }
    }

    /** Deletes the entries of every epoch before this one, but for those in shared logs. */
    public void dropBefore(long epoch) throws IOException {
        String bound = chunks(new EpochLog(epoch, 0)).folder();
        store.deleteAll(store.list(folder).stream()
                .filter(entry -> entry.path().compareTo(bound) < 0
                        && (ChunkFolder.holdsEntries(entry) || MovedEntries.isOne(entry)))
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
