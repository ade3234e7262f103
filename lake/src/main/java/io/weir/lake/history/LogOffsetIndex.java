package io.weir.lake.history;

import io.weir.lake.decision.Decision;
import io.weir.lake.owner.TopicOwner.Head;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Places in a log whose offsets are known, so that a reader need not start at the last commit. */
final class LogOffsetIndex {
    private static final int MOST = 256;
    private static final int SPACING_BYTES = 4 << 20;

    private final NavigableMap<Long, Head> byEntry = new TreeMap<>();

    synchronized void add(Head place) {
        Map.Entry<Long, Head> before = byEntry.floorEntry(place.mark().entries());
        if (before != null && place.mark().bytes() - before.getValue().mark().bytes() < SPACING_BYTES) {
            return;
        }
        if (byEntry.size() == MOST) {
            // Every other one goes, so older parts of the log have fewer.
            List<Long> entries = List.copyOf(byEntry.keySet());
            for (int index = 0; index < MOST; index += 2) {
                byEntry.remove(entries.get(index));
            }
        }
        byEntry.put(place.mark().entries(), place);
    }

    /** The latest place that passes the test, or else the end of what is committed. */
    synchronized Head latest(Decision committed, Predicate<Head> test) {
        return byEntry.tailMap(committed.mark().entries(), false).descendingMap().values().stream()
                .filter(test)
                .findFirst()
                .orElseGet(() -> new Head(
                        committed.mark(),
                        committed.nextOffsets().stream()
                                .mapToLong(Long::longValue)
                                .toArray()));
    }
}
