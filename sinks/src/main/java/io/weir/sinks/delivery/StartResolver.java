package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.api.v1.Edge;
import io.weir.api.v1.Start;
import io.weir.lake.history.History;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Turns the place that a request names into offsets. */
final class StartResolver {
    private StartResolver() {}

    /** May block. The result lacks the partitions that the start leaves out. */
    static Map<Integer, Long> resolve(Start start, TopicDelivery topic) throws IOException {
        History history = topic.history();
        return switch (start.getKindCase()) {
            case OFFSETS -> checked(start.getOffsets().getOffsetsMap(), topic);
            case TIME_MICROS -> all(history.offsetsAt(start.getTimeMicros()));
            case EDGE, KIND_NOT_SET ->
                all(
                        start.getEdge() == Edge.EDGE_EARLIEST
                                ? history.earliest()
                                : history.head().nextOffsets());
        };
    }

    private static Map<Integer, Long> all(long[] offsets) {
        return IntStream.range(0, offsets.length)
                .boxed()
                .collect(Collectors.toMap(partition -> partition, partition -> offsets[partition]));
    }

    private static Map<Integer, Long> checked(Map<Integer, Long> offsets, TopicDelivery topic) {
        String name = topic.definition().name();
        long[] ends = topic.history().head().nextOffsets();
        offsets.forEach((partition, offset) -> {
            if (partition < 0 || partition >= ends.length) {
                throw new IllegalArgumentException("topic " + name + " has partitions 0 to " + (ends.length - 1)
                        + ", and no partition " + partition);
            }
            if (offset < 0 || offset > ends[partition]) {
                throw Status.OUT_OF_RANGE
                        .withDescription("partition " + partition + " of topic " + name + " can start at offsets 0 to "
                                + ends[partition] + ", and not at " + offset)
                        .asRuntimeException();
            }
        });
        return offsets;
    }
}
