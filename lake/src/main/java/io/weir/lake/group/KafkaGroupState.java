package io.weir.lake.group;

import io.weir.lake.chain.Checksummed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept of one of Kafka's groups, which may span topics. docs/formats.md gives its stored form.
 *
 * @param topics its committed offsets
 */
@Checksummed
public record KafkaGroupState(String name, Membership membership, Map<String, TopicOffsets> topics)
        implements StoredGroup {
    public static final long NO_OFFSET = -1;

    /** Its offsets in a topic, unless those are of an earlier topic of that name. */
    public Optional<TopicOffsets> in(String topic, long beganAfter) {
        return Optional.ofNullable(topics.get(topic)).filter(offsets -> offsets.beganAfter() == beganAfter);
    }

    /**
     * The latest generation whose members were given their assignments, or that has none.
     *
     * @param protocolType empty for a group that has only had offsets
     */
    public record Membership(
            int generation,
            String protocolType,
            @Nullable String protocol,
            @Nullable String leader,
            List<Member> members) {
        public static final Membership NONE = new Membership(0, "", null, null, List.of());
    }

    /** @param protocols those that it can use, the one that it prefers first */
    public record Member(
            String id,
            @Nullable String instanceId,
            String clientId,
            String clientHost,
            int sessionMillis,
            int rebalanceMillis,
            List<Protocol> protocols,
            byte[] assignment) {}

    /** A way to share out work, and what a member tells the leader for it. */
    public record Protocol(String name, byte[] metadata) {}

    /** @param beganAfter that of the topic which they were committed in */
    public record TopicOffsets(long beganAfter, Map<Integer, Commit> partitions) {
        public long position(int partition) {
            Commit commit = partitions.get(partition);
            return commit == null ? NO_OFFSET : commit.offset();
        }

        public List<Long> positions(int count) {
            return IntStream.range(0, count).mapToObj(this::position).toList();
        }
    }

    /** @param offset the next to be read */
    public record Commit(long offset, String metadata) {}
}
