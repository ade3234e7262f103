package io.weir.api;

import io.weir.api.v1.Edge;
import io.weir.api.v1.PartitionOffsets;
import io.weir.api.v1.Start;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Places in a topic, for a subscriber to start at or a group to be reset to. */
public final class From {
    private From() {}

    /** The oldest message that is still kept. */
    public static Start earliest() {
        return Start.newBuilder().setEdge(Edge.EDGE_EARLIEST).build();
    }

    /** After every message that has been acknowledged to its publisher. */
    public static Start latest() {
        return Start.newBuilder().setEdge(Edge.EDGE_LATEST).build();
    }

    /** The first message that was ingested at or after this time. */
    public static Start time(Instant time) {
        long micros = TimeUnit.MICROSECONDS.convert(Duration.between(Instant.EPOCH, time.plusNanos(999)));
        return Start.newBuilder().setTimeMicros(micros).build();
    }

    /** An offset for each partition. One that is left out starts at its end, or in a reset stays where it is. */
    public static Start offsets(Map<Integer, Long> offsets) {
        return Start.newBuilder()
                .setOffsets(PartitionOffsets.newBuilder().putAllOffsets(offsets))
                .build();
    }
}
