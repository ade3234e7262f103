package io.weir.sinks.delivery;

import static io.weir.sinks.delivery.LocalWeir.fromEarliest;
import static io.weir.sinks.delivery.RawSubscriber.text;
import static io.weir.sinks.delivery.RawSubscriber.texts;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.GroupPolicy;
import io.weir.api.v1.Lost;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.PartitionOffsets;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscribeResponse;
import io.weir.lake.Limits;
import io.weir.lake.group.GroupStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Subscribers with no group: starts, history, and the seam with the live tail. */
class ReplayTest {
    @TempDir
    Path folder;

    private LocalWeir weir;

    @BeforeEach
    void start() throws IOException {
        weir = new LocalWeir(folder, new DeliveryLimits(256 << 10, 4 << 20, 16 << 20));
    }

    @AfterEach
    void stop() throws IOException {
        weir.close();
    }

    @Test
    void readsSegmentsThenLogsOfTwoEpochsThenTheTail() throws Exception {
        LocalTopic topic = weir.start("t", 1);
        topic.publish("a:0", ":1");
        topic.commit();
        topic.publish("b:2");
        topic = weir.start("t", 1);
        topic.publish("a:3");

        RawSubscriber subscriber = weir.subscribe(fromEarliest("t", ""));
        assertThat(subscriber.opened().getEndOffsetsList()).containsExactly(4L);
        List<Delivery> history = subscriber.consume(4);
        topic.publish("a:4");

        assertThat(texts(history)).containsExactly("a:0", ":1", "b:2", "a:3");
        assertThat(history).extracting(Delivery::hasKey).containsExactly(true, false, true, true);
        assertThat(subscriber.next()).returns(4L, Delivery::getOffset).returns("a:4", RawSubscriber::text);
        assertThat(subscriber.leave()).isEmpty();
    }

    @Test
    void startsAtEveryOffsetAndEveryTime() throws Exception {
        LocalTopic topic = weir.start("t", 2);
        for (int round = 0; round < 14; round++) {
            topic.publish(round % 3 == 0 ? 1 : 0, List.of("a:" + round, "b:" + round));
            if (round % 2 == 1 && round < 10) {
                topic.commit();
            }
        }
        List<Delivery> all = weir.subscribe(fromEarliest("t", "")).open().consume(28);

        for (Delivery first : all) {
            PartitionOffsets.Builder offset =
                    PartitionOffsets.newBuilder().putOffsets(first.getPartition(), first.getOffset());
            RawSubscriber subscriber =
                    from(Start.newBuilder().setOffsets(offset)).open();
            assertThat(subscriber.next())
                    .returns(text(first), RawSubscriber::text)
                    .returns(first.getOffset(), Delivery::getOffset);
            subscriber.die();
            for (long time : List.of(first.getIngestedAtMicros(), first.getIngestedAtMicros() + 1)) {
                List<Long> earlier = IntStream.range(0, 2)
                        .mapToObj(partition -> all.stream()
                                .filter(each -> each.getPartition() == partition && each.getIngestedAtMicros() < time)
                                .count())
                        .toList();
                subscriber = from(Start.newBuilder().setTimeMicros(time));
                assertThat(subscriber.opened().getPositionsList()).isEqualTo(earlier);
                subscriber.die();
            }
        }
    }

    @Test
    void latestIsAfterAllThatIsDurableEvenIfTheJobLags() throws Exception {
        LocalTopic topic = weir.start("t", 1);
        topic.append(0, List.of("a:before"));
        RawSubscriber subscriber = from(Start.newBuilder()).open();
        topic.append(0, List.of("a:after"));

        assertThat(text(subscriber.next())).isEqualTo("a:after");
        topic.publish("a:last");
        assertThat(text(subscriber.next())).isEqualTo("a:last");
        assertThat(subscriber.leave()).isEmpty();
    }

    @Test
    void hasNoGapOrRepeatWhileTheLogIsTrimmedUnderIt() throws Exception {
        LocalTopic topic = weir.start("t", 3);
        String padding = "x".repeat(2000);
        int rounds = 300;
        RawSubscriber subscriber =
                weir.subscribe(fromEarliest("t", "").setWindow(50)).open();
        ExecutorService thread = Executors.newSingleThreadExecutor();
        Future<?> publishing = thread.submit(() -> {
            for (int round = 0; round < rounds; round++) {
                long first = round / 3 * 100L;
                topic.publish(
                        round % 3,
                        LongStream.range(first, first + 100)
                                .mapToObj(offset -> offset + ":" + padding)
                                .toList());
                if (round % 47 == 46) {
                    topic.commit();
                }
            }
            return true;
        });
        thread.shutdown();

        long[] next = new long[3];
        for (int round = 0; round < rounds; round++) {
            for (Delivery delivery : subscriber.consume(100)) {
                assertThat(delivery.getOffset()).isEqualTo(next[delivery.getPartition()]++);
                assertThat(text(delivery)).isEqualTo(delivery.getOffset() + ":" + padding);
            }
        }
        publishing.get();
        assertThat(subscriber.leave()).isEmpty();
        LocalWeir.await(() -> weir.heldBytes() == 0);
    }

    @Test
    void deliversAMessageLargerThanEveryBuffer() throws Exception {
        LocalTopic topic = weir.start("t", 1);
        String large = "a:" + "x".repeat(Limits.DEFAULTS.messageBytes() - 3);
        RawSubscriber live = weir.subscribe(fromEarliest("t", "g")).open();
        topic.publish(large, "a:small");
        assertThat(texts(live.consume(2)).equals(List.of(large, "a:small"))).isTrue();

        topic.commit();
        assertThat(texts(weir.subscribe(fromEarliest("t", "")).open().consume(2))
                        .equals(List.of(large, "a:small")))
                .isTrue();
    }

    @Test
    void aGroupThatRetentionOvertookIsToldWhatItLost() throws Exception {
        LocalTopic topic = weir.start("t", 1);
        topic.publish("a:0", "a:1");
        RawSubscriber member = weir.subscribe(fromEarliest("t", "g")).open();
        member.ack(member.next());
        member.leave();
        topic.commit();
        topic.publish("a:2");
        topic.commit();
        topic.retireCommitted();
        topic.publish("a:3");
        weir.start("t", 1);

        member = weir.subscribe(fromEarliest("t", "g")).open();
        assertThat(member.response(SubscribeResponse.KindCase.LOST).getLost())
                .isEqualTo(Lost.newBuilder().setFirstOffset(1).setLastOffset(2).build());
        assertThat(text(member.next())).isEqualTo("a:3");
        assertThat(weir.subscribe(fromEarliest("t", "")).opened().getPositionsList())
                .containsExactly(3L);
        assertThat(from(Start.newBuilder().setTimeMicros(0)).opened().getPositionsList())
                .containsExactly(3L);
    }

    @Test
    void aSegmentThatNoManifestRetiresIsNotSkipped() throws Exception {
        LocalTopic topic = weir.start("t", 1);
        topic.publish("a:0");
        topic.commit();
        String path = weir.lake().store().list("topics/t/segments").get(0).path();
        weir.lake().store().delete(path);

        assertThat(from(Start.newBuilder()
                                .setOffsets(PartitionOffsets.newBuilder().putOffsets(0, 0)))
                        .end())
                .returns(Status.Code.DATA_LOSS, Status::getCode)
                .returns(
                        path + ": is missing, and no raw Parquet has its messages; run weir repair",
                        Status::getDescription);
    }

    @Test
    void refusesWhatCannotWorkAndSaysWhy() throws Exception {
        weir.start("t", 2).publish("a:0");
        GroupPolicy.Builder timeout = GroupPolicy.newBuilder().setAckTimeoutMillis(1);
        GroupPolicy.Builder limited = GroupPolicy.newBuilder().setMaxDeliveries(1);

        assertRefused(fromEarliest("nothing", ""), Status.Code.NOT_FOUND, "no topic nothing");
        assertRefused(fromEarliest("../t", ""), Status.Code.INVALID_ARGUMENT, "not a topic name");
        assertRefused(fromEarliest("t", "é".repeat(129)), Status.Code.INVALID_ARGUMENT, "has 258");
        assertRefused(fromEarliest("t", "").setWindow(-1), Status.Code.INVALID_ARGUMENT, "negative");
        assertRefused(fromEarliest("t", "").setPolicy(timeout), Status.Code.INVALID_ARGUMENT, "need a group");
        assertRefused(fromEarliest("t", "g").setPolicy(limited), Status.Code.INVALID_ARGUMENT, "both or neither");
        assertRefused(
                fromEarliest("t", "g").setPolicy(limited.setDeadLetterTopic("t")),
                Status.Code.INVALID_ARGUMENT,
                "its own");
        assertRefused(
                fromEarliest("t", "g").setPolicy(limited.setDeadLetterTopic("u")),
                Status.Code.FAILED_PRECONDITION,
                "no topic u");
        assertRefused(at(2, 0), Status.Code.INVALID_ARGUMENT, "no partition 2");
        assertRefused(at(0, 2), Status.Code.OUT_OF_RANGE, "0 to 1, and not at 2");
        assertThat(GroupStore.ofTopic(weir.lake().store(), "t").list()).isEmpty();

        RawSubscriber subscriber = weir.subscribe(fromEarliest("t", "")).open();
        subscriber.ack(Delivery.newBuilder().setId(7).build());
        assertThat(subscriber.end().getDescription()).contains("no delivery with id 7");
    }

    private static OpenSubscribe.Builder at(int partition, long offset) {
        return fromEarliest("t", "g")
                .setStart(Start.newBuilder()
                        .setOffsets(PartitionOffsets.newBuilder().putOffsets(partition, offset)));
    }

    private void assertRefused(OpenSubscribe.Builder open, Status.Code code, String words) throws Exception {
        Status status = weir.subscribe(open).end();
        assertThat(status.getDescription()).contains(words);
        assertThat(status.getCode()).isEqualTo(code);
    }

    private RawSubscriber from(Start.Builder start) {
        return weir.subscribe(OpenSubscribe.newBuilder().setTopic("t").setStart(start));
    }
}
