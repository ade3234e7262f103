package io.weir.lake.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.weir.lake.chain.Checksummed;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept of a consumer group. docs/subscribing.md gives its stored form.
 *
 * @param partitions one for each of the topic's
 */
@Checksummed
public record GroupState(String name, Policy policy, List<Progress> partitions) implements StoredGroup {
    private static final int MAX_NAME_BYTES = 256;

    /** Returns the name, or throws {@link IllegalArgumentException} with a message for the user. */
    public static String checkName(String name) {
        int bytes = name.getBytes(UTF_8).length;
        if (bytes == 0 || bytes > MAX_NAME_BYTES) {
            throw new IllegalArgumentException(
                    "a group's name has 1 to " + MAX_NAME_BYTES + " bytes, and this one has " + bytes);
        }
        return name;
    }

    public List<Long> positions() {
        return partitions.stream().map(Progress::position).toList();
    }

    /** What a group does about messages that fail. Zero means no limit. */
    public record Policy(
            long ackTimeoutMillis,
            int maxDeliveries,
            @Nullable String deadLetterTopic) {
        public static final Policy NONE = new Policy(0, 0, null);
    }

    /**
     * How far a group has come in one partition.
     *
     * @param position the lowest offset that is not acknowledged
     * @param acknowledged runs of offsets above the position, in order
     * @param failures for offsets that are not acknowledged, how many of their deliveries failed
     */
    public record Progress(long position, List<Run> acknowledged, Map<Long, Integer> failures) {
        public static Progress at(long position) {
            return new Progress(position, List.of(), Map.of());
        }

        /** The offset after the last that is acknowledged. */
        public long reached() {
            return acknowledged.isEmpty()
                    ? position
                    : acknowledged.get(acknowledged.size() - 1).last() + 1;
        }
    }

    /** Consecutive offsets, both ends included. */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    @JsonPropertyOrder({"first", "last"})
    public record Run(long first, long last) {}
}
