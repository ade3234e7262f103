package io.weir.lake.log;

import io.weir.lake.memory.MemoryPool;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Reads entries in order and across epochs. It holds no buffer between calls. */
public final class LogReader {
    public static final int WINDOW_BYTES = ChunkReader.WINDOW_BYTES;

    private final Log log;
    private final Deque<EpochLog> later;
    private EpochReader reader;

    LogReader(Log log, List<EpochLog> logs, long firstEntry) {
        this.log = log;
        this.later = new ArrayDeque<>(EpochLog.from(logs, firstEntry));
        this.reader = log.reader(later.remove(), firstEntry);
    }

    /** The number of the entry that the next read starts with. */
    public long next() {
        return reader.next();
    }

    /**
     * At least one entry from {@link #next} on and before {@code end}, which is known to be durable, and no more than {@link #WINDOW_BYTES} if several.
     *
     * @param large from {@link Log#charge}. It is raised for a larger entry, and the caller closes it when done with that
     * @throws IOException also if the entry was trimmed; it is then in a committed segment
     */
    public List<LogEntry> read(long end, MemoryPool.Charge large) throws IOException {
        enterNextLog();
        long bound = later.isEmpty() ? end : Math.min(end, later.element().firstEntry());
        List<LogEntry> entries = reader.read(bound, large);
        while (entries.isEmpty()) {
            // Damage among committed entries is no obstacle. For any other, this throws.
            reader.stepOver(bound, entry -> {}, large);
            entries = reader.read(bound, large);
        }
        return entries;
    }

    /** Lets {@link #readFound} see what has been written since it first looked. */
    public void lookAgain() {
        reader.lookAgain();
    }

    /** For one who does not know where the log ends. None at the end. They may not count until {@link #secure} says so. */
    public List<LogEntry> readFound(MemoryPool.Charge large) throws IOException {
        enterNextLog();
        return later.isEmpty() ? reader.readFound(large) : read(later.element().firstEntry(), large);
    }

    /** Whether every recovery will keep the entries that were last read. */
    public boolean secure() throws IOException {
        return !later.isEmpty() || reader.secure();
    }

    private void enterNextLog() {
        if (!later.isEmpty() && later.element().firstEntry() == next()) {
            reader = log.reader(later.remove(), next());
        }
    }
}
