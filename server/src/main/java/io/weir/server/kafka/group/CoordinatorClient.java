package io.weir.server.kafka.group;

import io.grpc.Channel;
import io.weir.api.relay.AlterOffsetsRequest;
import io.weir.api.relay.CoordinatorServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.group.GroupStore;
import io.weir.lake.group.KafkaGroupState;
import io.weir.sinks.delivery.KafkaGroups;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.function.IOSupplier;

/**
 * Moves and drops Kafka's groups for Weir's own commands, with the rights of the calling thread's context. All of it blocks.
 * It looks in the lake first, so a job that has no such groups never gets a coordinator.
 */
public record CoordinatorClient(Lake lake, Channel asCaller) implements KafkaGroups {
    private static final int CALL_SECONDS = 30;

    @Override
    public Optional<List<Long>> move(String topic, String group, IOSupplier<Map<Integer, Long>> offsets)
            throws IOException {
        return has(topic, group)
                ? Optional.of(alter(request(topic, group).putAllOffsets(offsets.get())))
                : Optional.empty();
    }

    /** Forgets a group's offsets in a topic, and returns whether it had any. */
    public boolean drop(String topic, String group) throws IOException {
        boolean known = has(topic, group);
        if (known) {
            alter(request(topic, group).setForget(true));
        }
        return known;
    }

    /** The same for all groups, also those with members, as Kafka does when a topic is deleted. */
    public void dropAll(String topic) throws IOException {
        for (KafkaGroupState group : GroupStore.ofKafka(lake.store()).list(Runnable::run, damage -> {})) {
            if (group.topics().containsKey(topic)) {
                alter(request(topic, group.name()).setForget(true).setDespiteMembers(true));
            }
        }
    }

    private boolean has(String topic, String group) throws IOException {
        return GroupStore.ofKafka(lake.store())
                .read(group)
                .filter(state -> state.topics().containsKey(topic))
                .isPresent();
    }

    private static AlterOffsetsRequest.Builder request(String topic, String group) {
        return AlterOffsetsRequest.newBuilder().setTopic(topic).setGroup(group);
    }

    private List<Long> alter(AlterOffsetsRequest.Builder request) {
        return CoordinatorServiceGrpc.newBlockingStub(asCaller)
                .withDeadlineAfter(CALL_SECONDS, TimeUnit.SECONDS)
                .alterOffsets(request.build())
                .getPositionsList();
    }
}
