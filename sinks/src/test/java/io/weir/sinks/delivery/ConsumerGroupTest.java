package io.weir.sinks.delivery;

import static io.weir.sinks.delivery.LocalWeir.fromEarliest;
import static io.weir.sinks.delivery.RawSubscriber.text;
import static io.weir.sinks.delivery.RawSubscriber.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Status;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.GroupPolicy;
import io.weir.api.v1.PartitionOffsets;
import io.weir.api.v1.ResetGroupRequest;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscriberServiceGrpc;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsumerGroupTest {
    private static final long GROUP_BYTES = 4 << 20;

    @TempDir
    Path folder;

    private LocalWeir weir;
    private LocalTopic topic;

    @BeforeEach
    void start() throws IOException {
        weir = new LocalWeir(folder, new DeliveryLimits(1 << 20, GROUP_BYTES, 16 << 20));
        topic = weir.start("t", 2);
    }

    @AfterEach
    void stop() throws IOException {
        weir.close();
    }

    @Test
    void resumesWithExactlyWhatWasNotAcknowledged() throws Exception {
        topic.publish("a:0", "b:1", "c:2", "d:3", "e:4", "f:5");
        RawSubscriber member = weir.subscribe(fromEarliest("t", "../g \u0000é")).open();
        List<Delivery> held = member.take(6);
        member.ack(held.get(0), held.get(2), held.get(3), held.get(5));
        member.nack(held.get(4), 60_000);
        member.leave();

        List<Store.Entry> files = weir.lake().store().list("_weir/topics/t/groups");
        assertThat(files)
                .singleElement()
                .extracting(Store.Entry::path)
                .asString()
                .matches(".*/groups/[0-9a-f]{64}/\\d{20}-\\d{20}\\.json");
        assertThat(folder.resolve(files.get(0).path())).content(UTF_8).isEqualTo("""
                {"format":1,"name":"../g \\u0000é","policy":{"ack_timeout_millis":0,"max_deliveries":0},"partitions":[\
                {"position":1,"acknowledged":[[2,3],[5,5]],"failures":{"4":1}},{"position":0,"acknowledged":[],"failures":{}}],\
                "crc32c":"1b1510c4"}
                """);

        weir.start("t", 2).publish("g:6");
        member = weir.subscribe(fromEarliest("t", "../g \u0000é").clearStart());
        assertThat(member.opened().getResumed()).isTrue();
        held = member.take(3);
        assertThat(texts(held)).containsExactly("b:1", "e:4", "g:6");
        assertThat(held).extracting(Delivery::getAttempt).containsExactly(1, 2, 1);
    }

    @Test
    void aNewGroupsStartSurvivesACrashRightAfterItOpened() throws Exception {
        topic.publish("a:before");
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").clearStart()).open();
        weir.start("t", 2).publish("a:after");

        assertThat(member.end().getCode()).isEqualTo(Status.Code.UNAVAILABLE);
        assertThat(text(weir.subscribe(fromEarliest("t", "g").clearStart())
                        .open()
                        .next()))
                .isEqualTo("a:after");
    }

    @Test
    void positionsAreSavedWhileMembersStayAndWhenTheServerStops() throws Exception {
        GroupStore<GroupState> stored = GroupStore.ofTopic(new FolderStore(folder), "t");
        topic.publish("a:0", "a:1", "a:2");
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setWindow(1)).open();
        member.consume(1);
        LocalWeir.await(() -> stored.read("g").orElseThrow().positions().get(0) == 1);

        member.consume(1);
        member.next();
        weir.close();
        assertThat(stored.read("g").orElseThrow().positions()).containsExactly(2L, 0L);
    }

    @Test
    void aFormerOwnerCannotUndoASave() throws Exception {
        GroupStore<GroupState> former = GroupStore.ofTopic(weir.lake().store(), "t");
        GroupStore<GroupState> current = GroupStore.ofTopic(weir.lake().store(), "t");
        GroupState reset = new GroupState("g", GroupState.Policy.NONE, List.of(GroupState.Progress.at(0)));
        current.save(2, reset);
        former.save(1, new GroupState("g", GroupState.Policy.NONE, List.of(GroupState.Progress.at(9))));

        assertThat(current.list()).containsExactly(reset);
    }

    @Test
    void aKeyStaysAtItsMemberUntilAllOfItIsAnswered() throws Exception {
        RawSubscriber first = weir.subscribe(fromEarliest("t", "g").setWindow(2).setSequential(true))
                .open();
        topic.publish("a:0", "a:1", "a:2");
        List<Delivery> held = first.take(2);
        RawSubscriber second = weir.subscribe(fromEarliest("t", "g")).open();
        topic.publish("b:3");
        assertThat(text(second.next())).isEqualTo("b:3");

        first.ack(held.get(1));
        assertThat(text(first.next())).isEqualTo("a:2");
        first.die();
        held = second.take(2);
        assertThat(texts(held)).containsExactly("a:0", "a:2");
        assertThat(held).extracting(Delivery::getAttempt).containsExactly(2, 1);
    }

    @Test
    void keysMoveToAMemberThatJoinsLater() throws Exception {
        topic.publish(
                0,
                IntStream.range(0, 4000)
                        .mapToObj(index -> index % 4 + ":" + index)
                        .toList());
        RawSubscriber first = weir.subscribe(
                        fromEarliest("t", "g").setWindow(20).setSequential(true))
                .open();
        List<Delivery> held = first.take(20);
        RawSubscriber second =
                weir.subscribe(fromEarliest("t", "g").setWindow(2)).open();

        held.forEach(first::ack);

        assertThat(second.take(2)).extracting(Delivery::getKey).doesNotHaveDuplicates();
    }

    @Test
    void membersThatAskForItEachKeepWholePartitions() throws Exception {
        RawSubscriber first = weir.subscribe(fromEarliest("t", "g").setWindow(2).setByPartition(true))
                .open();
        RawSubscriber second = weir.subscribe(
                        fromEarliest("t", "g").setWindow(2).setByPartition(true))
                .open();
        topic.publish(1, List.of("a:0", "b:1", "c:2", "a:3", ":4"));
        topic.publish(0, List.of("d:0", "e:1", "f:2", "d:3", ":4"));

        assertThat(first.consume(5)).allMatch(delivery -> delivery.getPartition() == 0);
        assertThat(texts(second.take(2))).containsExactly("a:0", "b:1");
        second.leave();
        assertThat(texts(first.consume(5)))
                .containsOnly("a:0", "b:1", "c:2", "a:3", ":4")
                .containsSubsequence("a:0", "a:3");
    }

    @Test
    void aHotKeyIsSentAheadOfItsAcksAndAStuckOneLeavesRoom() throws Exception {
        topic.publish(
                0,
                IntStream.range(0, 2000)
                        .mapToObj(index -> (index < 1000 ? "hot" : "k" + index) + ":" + index)
                        .toList());
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setWindow(10)).open();

        assertThat(texts(member.take(5))).containsExactly("hot:0", "hot:1", "hot:2", "hot:3", "hot:4");
        assertThat(texts(member.consume(1000))).allMatch(text -> text.startsWith("k"));
    }

    @Test
    void aStuckPartitionStopsNoOtherAndItsMemoryIsBounded() throws Exception {
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setWindow(2)).open();
        for (int round = 0; round < 100; round++) {
            topic.publish(0, Collections.nCopies(100, "stuck:" + "x".repeat(1000)));
        }
        member.next();
        topic.publish(1, Collections.nCopies(200, ":other"));

        assertThat(texts(member.consume(200))).containsOnly(":other");
        assertThat(weir.heldBytes()).isLessThan(GROUP_BYTES + (5 << 20));
    }

    @Test
    void aNackedMessageComesAgainBeforeNewOnesOfItsKey() throws Exception {
        topic.publish("a:0", "a:1", "b:2");
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setWindow(1)).open();
        member.nack(member.next(), 0);

        List<Delivery> rest = member.consume(3);
        assertThat(texts(rest)).containsExactly("b:2", "a:0", "a:1");
        assertThat(rest).extracting(Delivery::getAttempt).containsExactly(1, 2, 1);
    }

    @Test
    void aNackIsNotRetriedBeforeItsDelay() throws Exception {
        topic.publish("a:0");
        RawSubscriber member = weir.subscribe(fromEarliest("t", "g")).open();
        Delivery first = member.next();
        long before = System.nanoTime();
        member.nack(first, 400);

        member.next();
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(Duration.ofMillis(400));
    }

    @Test
    void aTimeOutRecallsTheKeyAndAvoidsTheSilentMember() throws Exception {
        RawSubscriber frozen = weir.subscribe(fromEarliest("t", "g")).open();
        topic.publish("a:0", "a:1");
        List<Delivery> held = frozen.take(2);
        RawSubscriber other = weir.subscribe(fromEarliest("t", "g")
                        .setPolicy(GroupPolicy.newBuilder().setAckTimeoutMillis(2000)))
                .open();

        assertThat(frozen.recalled())
                .containsExactlyInAnyOrder(held.get(0).getId(), held.get(1).getId());
        assertThat(other.next()).returns("a:0", RawSubscriber::text).returns(2, Delivery::getAttempt);
        frozen.ack(held);
        frozen.leave();
        assertThat(weir.subscribe(fromEarliest("t", "g")).opened().getPositions(0))
                .as("a late ack is ignored")
                .isZero();
    }

    @Test
    void aMessageThatFailsInEachWayBecomesADeadLetter() throws Exception {
        weir.start("dead", 1);
        topic.publish("a:poison", "b:innocent");
        GroupPolicy.Builder policy =
                GroupPolicy.newBuilder().setMaxDeliveries(3).setDeadLetterTopic("dead");
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setPolicy(policy)).open();
        member.take(2);
        member.die();
        GroupStore<GroupState> stored = GroupStore.ofTopic(weir.lake().store(), "t");
        LocalWeir.await(() ->
                stored.read("g").orElseThrow().partitions().get(0).failures().equals(Map.of(0L, 1)));

        member = weir.subscribe(fromEarliest("t", "g")).open();
        List<Delivery> held = member.take(2);
        member.ack(held.get(1));
        member.nack(held.get(0), 0);
        assertThat(member.next()).returns(3, Delivery::getAttempt).returns(true, Delivery::getLastAttempt);
        weir.subscribe(fromEarliest("t", "g").setPolicy(policy.setAckTimeoutMillis(50)))
                .open();

        Delivery letter = weir.subscribe(fromEarliest("dead", "")).open().next();
        assertThat(text(letter)).isEqualTo("a:poison");
        assertThat(letter.getHeadersMap())
                .isEqualTo(Map.of(
                        "weir-topic",
                        "t",
                        "weir-group",
                        "g",
                        "weir-partition",
                        "0",
                        "weir-offset",
                        "0",
                        "weir-deliveries",
                        "3",
                        "weir-reason",
                        "no answer within 50 ms"));
        LocalWeir.await(() -> stored.read("g").orElseThrow().positions().get(0) == 2);
    }

    @Test
    void thePositionDoesNotPassADeadLetterUntilItIsStored() throws Exception {
        weir.start("dead", 1);
        topic.publish("a:poison", "a:next");
        GroupPolicy.Builder policy =
                GroupPolicy.newBuilder().setMaxDeliveries(1).setDeadLetterTopic("dead");
        RawSubscriber member = weir.subscribe(
                        fromEarliest("t", "g").setWindow(1).setPolicy(policy))
                .open();
        weir.publishFailure = Status.UNAVAILABLE;
        member.nack(member.next(), 0);
        assertThat(texts(member.consume(1))).containsExactly("a:next");
        LocalWeir.await(() -> weir.refusedPublishes.get() > 1);
        member.leave();

        weir.start("t", 2);
        member = weir.subscribe(fromEarliest("t", "g"));
        assertThat(member.opened().getPositions(0)).isZero();
        weir.publishFailure = Status.OK;
        assertThat(text(weir.subscribe(fromEarliest("dead", "")).open().next())).isEqualTo("a:poison");
        assertThat(member.leave()).isEmpty();
    }

    @Test
    void bytesReachAJsonDeadLetterTopicAsBase64() throws Exception {
        weir.start("dead", 1);
        TopicDefinition json = TopicDefinition.defaults("raw");
        weir.start(new TopicDefinition(
                        "raw", 0, 1, TopicDefinition.PayloadFormat.BYTES, null, true, true, json.tables()))
                .publish("a:b");
        RawSubscriber member = weir.subscribe(fromEarliest("raw", "g")
                        .setPolicy(GroupPolicy.newBuilder().setMaxDeliveries(1).setDeadLetterTopic("dead")))
                .open();
        member.nack(member.next(), 0);

        Delivery letter = weir.subscribe(fromEarliest("dead", "")).open().next();
        assertThat(text(letter)).isEqualTo("\"YTpi\"");
        assertThat(letter.getHeadersMap())
                .containsEntry("weir-encoding", "base64")
                .containsEntry("weir-reason", "no luck");
    }

    @Test
    void aResetMovesAGroupUnderItsMembers() throws Exception {
        SubscriberServiceGrpc.SubscriberServiceBlockingStub server =
                SubscriberServiceGrpc.newBlockingStub(weir.channel());
        ResetGroupRequest.Builder reset = ResetGroupRequest.newBuilder()
                .setTopic("t")
                .setGroup("g")
                .setStart(Start.newBuilder()
                        .setOffsets(PartitionOffsets.newBuilder().putOffsets(0, 1)));
        assertThatThrownBy(() -> server.resetGroup(reset.build())).hasMessage("NOT_FOUND: topic t has no group \"g\"");

        topic.publish(1, List.of("z:0"));
        topic.publish("a:0", "a:1");
        RawSubscriber member =
                weir.subscribe(fromEarliest("t", "g").setWindow(1)).open();
        member.consume(3);
        topic.publish("a:2");
        Delivery held = member.next();

        assertThat(server.resetGroup(reset.build()).getPositionsList()).containsExactly(1L, 1L);
        assertThat(member.recalled()).containsExactly(held.getId());
        assertThat(texts(member.consume(2))).containsExactly("a:1", "a:2");
    }
}
