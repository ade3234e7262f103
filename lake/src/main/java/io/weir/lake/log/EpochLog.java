package io.weir.lake.log;

import io.weir.lake.layout.Layout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The log that one epoch wrote. It holds the entries from {@code firstEntry} up to the next epoch's first.
 *
 * @param messages how many the topic had before it; absent in format 1
 * @param salvage present, and random, if this is what was saved of the logs up to that epoch
 * @param shared the name of the shared log that carries it; absent if its entries are in its own folder
 */
public record EpochLog(
        long epoch,
        long firstEntry,
        @Nullable Long messages,
        @Nullable String salvage,
        @Nullable String shared) {
    public EpochLog(long epoch, long firstEntry) {
        this(epoch, firstEntry, null, null, null);
    }

    /** The same log, to be read from another entry on. */
    public EpochLog startingAt(long entry) {
        return new EpochLog(epoch, entry, null, salvage, shared);
    }

    public String folderName() {
        return Layout.padded(epoch) + (salvage == null ? "" : "-" + salvage);
    }
    /** Those of a topic's logs that hold, or may come to hold, an entry from {@code entry} on. */
    public static List<EpochLog> from(List<EpochLog> logs, long entry) {
        List<EpochLog> needed = new ArrayList<>();
        for (int index = 0; index < logs.size(); index++) {
            EpochLog log = logs.get(index);
            if (index == logs.size() - 1 || logs.get(index + 1).firstEntry() > Math.max(entry, log.firstEntry())) {
                needed.add(log);
            }
        }
        return needed;
    }
}
