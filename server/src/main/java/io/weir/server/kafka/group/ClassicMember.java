package io.weir.server.kafka.group;

import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.group.KafkaGroupState.Protocol;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** One member of a {@link ClassicGroup}, whose lock guards it. */
final class ClassicMember {
    private static final int OBJECT_BYTES = 512;

    final String id;
    final @Nullable String instanceId;
    String clientId = "";
    String clientHost = "";
    int sessionMillis;
    int rebalanceMillis;
    List<Protocol> protocols = List.of();
    byte[] assignment = {};
    long heardAtMillis;

    /** Whether it has asked for its assignment in this generation. */
    boolean synced;

    @Nullable
    CompletableFuture<JoinGroupResponseData> joining;

    @Nullable
    CompletableFuture<SyncGroupResponseData> syncing;

    ClassicMember(String id, @Nullable String instanceId) {
        this.id = id;
        this.instanceId = instanceId;
    }

    static ClassicMember of(KafkaGroupState.Member stored, long nowMillis) {
        ClassicMember member = new ClassicMember(stored.id(), stored.instanceId());
        member.clientId = stored.clientId();
        member.clientHost = stored.clientHost();
        member.sessionMillis = stored.sessionMillis();
        member.rebalanceMillis = stored.rebalanceMillis();
        member.protocols = stored.protocols();
        member.assignment = stored.assignment();
        member.heardAtMillis = nowMillis;
        member.synced = true;
        return member;
    }

    KafkaGroupState.Member stored() {
        return new KafkaGroupState.Member(
                id, instanceId, clientId, clientHost, sessionMillis, rebalanceMillis, protocols, assignment);
    }

    /** Takes what a join says, and returns whether the leader would be told anything new. */
    boolean update(ClassicGroup.Join join) {
        List<Protocol> before = protocols;
        JoinGroupRequestData request = join.request();
        clientId = join.clientId();
        clientHost = join.clientHost();
        sessionMillis = request.sessionTimeoutMs();
        rebalanceMillis = request.rebalanceTimeoutMs() < 0 ? sessionMillis : request.rebalanceTimeoutMs();
        protocols = join.protocols();
        return before.size() != protocols.size()
                || IntStream.range(0, before.size())
                        .anyMatch(index -> !before.get(index)
                                        .name()
                                        .equals(protocols.get(index).name())
                                || !Arrays.equals(
                                        before.get(index).metadata(),
                                        protocols.get(index).metadata()));
    }

    Optional<byte[]> metadata(@Nullable String protocol) {
        return protocols.stream()
                .filter(each -> each.name().equals(protocol))
                .findFirst()
                .map(Protocol::metadata);
    }

    /** One that waits for an answer cannot send heartbeats. */
    boolean hasExpired(long nowMillis) {
        return joining == null && syncing == null && nowMillis - heardAtMillis > sessionMillis;
    }

    void answerJoin(JoinGroupResponseData response, long nowMillis) {
        CompletableFuture<JoinGroupResponseData> waiting = joining;
        joining = null;
        if (waiting != null) {
            heardAtMillis = nowMillis;
            waiting.complete(response.setMemberId(id));
        }
    }

    void answerSync(SyncGroupResponseData response, long nowMillis) {
        CompletableFuture<SyncGroupResponseData> waiting = syncing;
        syncing = null;
        if (waiting != null) {
            heardAtMillis = nowMillis;
            waiting.complete(response);
        }
    }

    /** Answers whatever it waits for. */
    void refuse(Errors error, long nowMillis) {
        answerJoin(new JoinGroupResponseData().setErrorCode(error.code()), nowMillis);
        answerSync(new SyncGroupResponseData().setErrorCode(error.code()), nowMillis);
    }

    long heapBytes() {
        return OBJECT_BYTES
                + 2L * (id.length() + clientId.length())
                + assignment.length
                + protocols.stream()
                        .mapToLong(each -> OBJECT_BYTES / 4 + each.name().length() + each.metadata().length)
                        .sum();
    }
}
