package io.weir.lake.log;

import java.util.ArrayList;
import java.util.List;

/** The log that one epoch wrote. It holds the entries from {@code firstEntry} up to the next epoch's first. */
public record EpochLog(long epoch, long firstEntry) {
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
