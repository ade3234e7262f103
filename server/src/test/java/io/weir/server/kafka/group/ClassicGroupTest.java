package io.weir.server.kafka.group;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.group.KafkaGroupState.Membership;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** What takes time. KafkaConformanceIT holds the rest of the protocol to Kafka's. */
class ClassicGroupTest {
    private static final int SESSION = 10_000;
    private static final int REBALANCE = 60_000;

    private long now;
    private Membership saved = Membership.NONE;
    private CompletableFuture<?> saving = completedFuture(true);
    private ClassicGroup group = restart();

    private ClassicGroup restart() {
        return new ClassicGroup(saved, () -> now, membership -> saving.thenRun(() -> saved = membership));
    }

    private CompletableFuture<JoinGroupResponseData> join(String member, String instance) {
        JoinGroupRequestData request = new JoinGroupRequestData()
                .setMemberId(member)
                .setGroupInstanceId(instance)
                .setProtocolType("p")
                .setSessionTimeoutMs(SESSION)
                .setRebalanceTimeoutMs(REBALANCE);
        request.protocols().add(new JoinGroupRequestData.JoinGroupRequestProtocol().setName("range"));
        return group.join(new ClassicGroup.Join(request, (short) 3, "c", "h"));
    }

    private CompletableFuture<SyncGroupResponseData> sync(JoinGroupResponseData joined) {
        return group.sync(
                new SyncGroupRequestData().setMemberId(joined.memberId()).setGenerationId(joined.generationId()));
    }

    private Errors heartbeat(JoinGroupResponseData joined) {
        return group.heartbeat(
                new HeartbeatRequestData().setMemberId(joined.memberId()).setGenerationId(joined.generationId()));
    }

    /** With a heartbeat each second from those who are alive. */
    private void pass(int millis, JoinGroupResponseData... alive) {
        for (long end = now + millis; now < end; ) {
            now += Math.min(1000, end - now);
            Stream.of(alive).forEach(this::heartbeat);
            group.tick();
        }
    }

    /** The leader comes first. */
    private List<JoinGroupResponseData> joinTwo(String instanceOfSecond) {
        var joins = List.of(join("", null), join("", instanceOfSecond));
        assertThat(joins.get(0)).isNotDone();
        pass(ClassicGroup.FIRST_JOIN_MILLIS);
        return joins.stream().map(join -> join.getNow(null)).toList();
    }

    @Test
    void aSilentMemberIsPutOutWhenItsSessionEnds() {
        var both = joinTwo(null);
        both.forEach(this::sync);
        pass(SESSION, both.get(0));
        assertThat(heartbeat(both.get(0))).isEqualTo(Errors.NONE);

        pass(1, both.get(0));

        assertThat(both).map(this::heartbeat).containsExactly(Errors.REBALANCE_IN_PROGRESS, Errors.UNKNOWN_MEMBER_ID);
        assertThat(join(both.get(0).memberId(), null).getNow(null).members()).hasSize(1);
    }

    @Test
    void aRoundEndsWithoutThoseWhoDoNotJoinButKeepsAStaticOnesPlace() {
        var both = joinTwo("static");
        both.forEach(this::sync);
        var third = join("", null);
        pass(REBALANCE - 1, both.get(0), both.get(1));
        assertThat(third).isNotDone();

        pass(1);

        assertThat(third.getNow(null).members())
                .map(member -> member.memberId())
                .containsExactly(both.get(1).memberId(), third.join().leader());
    }

    @Test
    void aLeaderThatNeverAssignsDoesNotHoldTheOthersForEver() {
        var both = joinTwo(null);
        var waiting = sync(both.get(1));

        pass(REBALANCE, both.get(0));

        assertThat(waiting.getNow(null).errorCode()).isEqualTo(Errors.REBALANCE_IN_PROGRESS.code());
        assertThat(heartbeat(both.get(0))).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void sharesAreGivenOnceTheyAreSavedAndHoldUnderTheNextCoordinator() {
        var both = joinTwo(null);
        saving = new CompletableFuture<>();
        var shares = both.stream().map(this::sync).toList();
        assertThat(shares).noneMatch(CompletableFuture::isDone);
        saving.complete(null);
        assertThat(shares).allMatch(CompletableFuture::isDone);

        now += 10 * SESSION;
        group = restart();
        group.tick();

        assertThat(both).map(this::heartbeat).containsOnly(Errors.NONE);
    }
}
