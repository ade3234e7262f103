package io.weir.api;

import io.weir.api.v1.Delivery;
import io.weir.api.v1.Lost;
import io.weir.api.v1.Start;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a subscriber with no group has finished. The server keeps nothing for it, so this is where it goes on from. */
final class ResumeOffsets {
    private final long[] next;

    /** For each partition, the offsets below {@code next} that are not finished, in order. */
    private final List<Set<Long>> open;

    ResumeOffsets(List<Long> positions) {
        next = positions.stream().mapToLong(Long::longValue).toArray();
        open = positions.stream()
                .<Set<Long>>map(position -> new LinkedHashSet<>())
                .toList();
    }

    /** Notes a delivery, and returns false if it repeats one that is finished. */
    boolean receive(Delivery delivery) {
        int partition = delivery.getPartition();
        // Offsets are skipped only while they wait behind a nack.
        while (next[partition] <= delivery.getOffset()) {
            open.get(partition).add(next[partition]++);
        }
        return open.get(partition).contains(delivery.getOffset());
    }

    void finish(Delivery delivery) {
        open.get(delivery.getPartition()).remove(delivery.getOffset());
    }

    void skip(Lost lost) {
        int partition = lost.getPartition();
        while (next[partition] < lost.getFirstOffset()) {
            open.get(partition).add(next[partition]++);
        }
        open.get(partition).removeIf(offset -> lost.getFirstOffset() <= offset && offset <= lost.getLastOffset());
        next[partition] = Math.max(next[partition], lost.getLastOffset() + 1);
    }

    Start start() {
        Map<Integer, Long> offsets = new HashMap<>();
        for (int partition = 0; partition < next.length; partition++) {
            offsets.put(partition, open.get(partition).stream().findFirst().orElse(next[partition]));
        }
        return From.offsets(offsets);
    }
}
