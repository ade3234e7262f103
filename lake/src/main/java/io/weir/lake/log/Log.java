package io.weir.lake.log;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;

/** A topic's write-ahead log: entries numbered from 0 with no gaps, in a folder for each epoch that wrote some. */
public final class Log {
    private static final byte[] EMPTY = {};

    private final Store store;
    private final String folder;

    public Log(Store store, String topic) {
        this.store = store;
        this.folder = Layout.privateTopic(topic) + "/log";
    }

    public LogAppender appender(long epoch) {
        return new LogAppender(chunks(epoch));
    }

    /** Reads from an entry on, in the logs that a decision names. */
    public LogReader reader(List<EpochLog> logs, long firstEntry) {
        return new LogReader(this, logs, firstEntry);
    }

    /** One entry of the logs that a decision names, unless it is not written yet or has been trimmed. */
    public Optional<LogEntry> find(List<EpochLog> logs, long entry) throws IOException {
        if (logs.isEmpty()) {
            return Optional.empty();
        }
        try {
            return new ChunkReader(chunks(EpochLog.from(logs, entry).get(0).epoch()), entry)
                    .read(entry + 1).stream().findFirst();
        } catch (NoSuchFileException trimmed) {
            return Optional.empty();
        }
    }

    /**
     * Ends an epoch's log, even an empty one, so that its writer can have nothing more acknowledged. Gives the visitor
     * each entry from {@code firstEntry} on: every acknowledged one, and perhaps a few that were about to be.
     */
    public void close(long epoch, long firstEntry, Visitor visitor) throws IOException {
        ChunkFolder chunks = chunks(epoch);
        store.create(chunks.closingMarker(), EMPTY);
        ChunkReader reader = new ChunkReader(chunks, firstEntry);
        long taken = -1;
        while (true) {
            List<LogEntry> entries = reader.read(Long.MAX_VALUE);
            for (LogEntry entry : entries) {
                visitor.visit(entry);
            }
            if (entries.isEmpty()) {
                if (taken == reader.next()) {
                    throw reader.missing();
                }
                reader.confirmEnd();
                if (store.create(chunks.path(reader.next()), EMPTY)) {
                    return;
                }
                taken = reader.next();
            }
        }
    }

    /** Deletes the chunks of an epoch that hold only entries before {@code entry}. The last one may yet grow. */
    public void trim(long epoch, long entry) throws IOException {
        ChunkFolder chunks = chunks(epoch);
        NavigableMap<Long, Long> sizes = chunks.list();
        Long holder = sizes.floorKey(entry);
        if (holder != null) {
            store.deleteAll(
                    sizes.headMap(holder).keySet().stream().map(chunks::path).toList());
        }
    }

    /** Deletes the entries of every epoch before this one. */
    public void dropBefore(long epoch) throws IOException {
        String bound = chunks(epoch).folder();
        store.deleteAll(store.list(folder).stream()
                .filter(entry -> entry.path().compareTo(bound) < 0 && ChunkFolder.holdsEntries(entry))
                .map(Store.Entry::path)
                .toList());
    }

    ChunkFolder chunks(long epoch) {
        return new ChunkFolder(store, folder + "/" + Layout.padded(epoch));
    }

    /** Takes entries in order. */
    public interface Visitor {
        void visit(LogEntry entry) throws IOException;
    }
}
