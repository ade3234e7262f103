package io.weir.lake.log;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Reads entries that are known to be durable, in order and across epochs. It holds no buffer between calls. */
public final class LogReader {
    private final Log log;
    private final Deque<EpochLog> later;
    private ChunkReader reader;

    LogReader(Log log, List<EpochLog> logs, long firstEntry) {
        this.log = log;
        this.later = new ArrayDeque<>(EpochLog.from(logs, firstEntry));
        this.reader = new ChunkReader(log.chunks(later.remove().epoch()), firstEntry);
    }

    /** The number of the entry that the next read starts with. */
    public long next() {
        return reader.next();
    }

    /**
     * At least one entry and about 4 MiB at most, from {@link #next} on and before {@code end}.
     *
     * @throws IOException also if the entry was trimmed; it is then in a committed segment
     */
    public List<LogEntry> read(long end) throws IOException {
        if (!later.isEmpty() && later.element().firstEntry() == next()) {
            reader = new ChunkReader(log.chunks(later.remove().epoch()), next());
        }
        List<LogEntry> entries = reader.read(
                later.isEmpty() ? end : Math.min(end, later.element().firstEntry()));
        if (entries.isEmpty()) {
            throw reader.missing();
        }
        return entries;
    }
}
