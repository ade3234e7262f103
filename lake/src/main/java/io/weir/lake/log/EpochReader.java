package io.weir.lake.log;

import io.weir.lake.memory.MemoryPool;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;

/** Reads the consecutive entries of one epoch, a few megabytes at a time, or one larger entry. */
interface EpochReader {
    long next();

    /**
     * Some entries from the next one on and before {@code end}; none if the next one is not there, or is damaged.
     *
     * @param large is raised before an entry that is larger than a window is read
     */
    List<LogEntry> read(long end, MemoryPool.Charge large) throws IOException;

    /**
     * After {@link #read} found nothing: steps over what is in the way, and tells the visitor if entries were lost there.
     * Returns false if this is the log's end.
     *
     * @param end where the log is known to end, or {@link Long#MAX_VALUE}
     */
    boolean stepOver(long end, Log.Visitor visitor, MemoryPool.Charge large) throws IOException;

    void lookAgain();

    /** As {@link #read}, but it looks for new entries only once after each {@link #lookAgain}, so it comes to an end. */
    List<LogEntry> readFound(MemoryPool.Charge large) throws IOException;

    /** Makes what was read durable. Returns false if whoever closes the log may have passed its end before it came. */
    boolean secure() throws IOException;

    /** Of one entry, unless it is not written yet or has been trimmed. It checks nothing, and reads no messages. */
    OptionalLong timeOfNext() throws IOException;
}
