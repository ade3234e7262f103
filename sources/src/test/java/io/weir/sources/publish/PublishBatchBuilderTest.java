package io.weir.sources.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.api.v1.PublishAck;
import io.weir.api.v1.Rejection;
import io.weir.lake.Limits;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.RefusedException;
import io.weir.views.PublishValidator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PublishBatchBuilderTest {
    private static final int PARTITIONS = 4;

    @AutoClose
    private final PublishedTopic topic = new PublishedTopic(PublishedTopic.json(PARTITIONS, "$.id"), Limits.DEFAULTS);

    PublishBatchBuilderTest() throws IOException {}

    @Test
    void eachVerdictNamesThePlaceWhereItsMessageIsStored() throws Exception {
        List<String> payloads = IntStream.range(0, 60)
                .mapToObj(n -> n % 7 == 3 ? "{" : "{\"id\":" + n % 9 + ",\"n\":" + n + "}")
                .toList();

        PublishAck ack = append(builder(Limits.DEFAULTS, payloads), null);

        Map<List<Long>, String> told = new HashMap<>();
        for (int n = 0; n < payloads.size(); n++) {
            List<Long> place = List.of((long) ack.getPartitions(n), ack.getOffsets(n));
            if (n % 7 == 3) {
                assertThat(place).containsExactly(-1L, -1L);
            } else {
                told.put(place, payloads.get(n));
                assertThat(ack.getPartitions(n))
                        .isEqualTo(message(Integer.toString(n % 9), "").partitionOfKey(PARTITIONS));
            }
        }
        Map<List<Long>, String> stored = new HashMap<>();
        for (TopicBatch batch : topic.takeBatches()) {
            for (Frames frames = batch.batch().frames(); frames.next(); ) {
                stored.put(
                        List.of((long) batch.batch().partition(), frames.offset()),
                        new String(frames.copyPayload(), UTF_8));
            }
        }
        assertThat(told).hasSize(51).isEqualTo(stored);
        assertThat(ack.getRejectionsList())
                .extracting(Rejection::getIndex)
                .containsExactly(3, 10, 17, 24, 31, 38, 45, 52, 59);
    }

    @Test
    void keylessMessagesOfARequestShareAPartitionAndRequestsTakeTurns() throws Exception {
        List<Set<Integer>> partitions = new ArrayList<>();
        for (int request = 0; request < PARTITIONS; request++) {
            partitions.add(Set.copyOf(append(builder(Limits.DEFAULTS, List.of("1", "2", "3")), null)
                    .getPartitionsList()));
        }

        assertThat(partitions).containsExactlyInAnyOrder(Set.of(0), Set.of(1), Set.of(2), Set.of(3));
    }

    @Test
    void aLargeRequestIsCutIntoBatchesThatKeepItsOrder() throws Exception {
        List<String> payloads = IntStream.range(0, 5)
                .mapToObj(n -> "\"" + n + "x".repeat(400_000) + "\"")
                .toList();

        assertThat(append(builder(Limits.DEFAULTS, payloads), null).getOffsetsList())
                .containsExactly(0L, 1L, 2L, 3L, 4L);
        assertThat(topic.takeBatches())
                .extracting(batch -> batch.batch().count())
                .containsExactly(2, 2, 1);
    }

    @Test
    void aMessageOverItsLimitIsRejectedAloneAndItsKeyCounts() throws Exception {
        PublishBatchBuilder builder = builder(PublishedTopic.limits(5, 1000, 10), List.of("12345"));
        builder.add(message("k", "12345"));

        assertThat(append(builder, null).getRejectionsList())
                .containsExactly(rejection(1, "the message has 6 bytes, and limits.message is 5"));
        assertThat(topic.takePayloads()).containsExactly("12345");
    }

    @Test
    void rejectedMessagesCountTowardsTheLimitOfARequest() throws Exception {
        PublishBatchBuilder builder = builder(PublishedTopic.limits(100, 1000, 3), List.of("1", "{", "3"));

        assertThatThrownBy(() -> builder.addBroken("bad"))
                .hasMessage("the request has more than 3 messages, which is limits.request_messages")
                .hasFieldOrPropertyWithValue("reason", RefusedException.Reason.TOO_LARGE);
    }

    @Test
    void aResendGetsTheVerdictsOfItsOriginalThoughTheRulesHaveChanged() throws Exception {
        List<String> payloads = List.of("1", "123456");
        append(builder(PublishedTopic.limits(5, 1000, 10), payloads), "p");

        assertThat(append(builder(Limits.DEFAULTS, payloads), "p"))
                .isEqualTo(PublishAck.newBuilder()
                        .setDuplicate(true)
                        .addRejections(rejection(1, "rejected when it was first sent"))
                        .build());
        assertThat(topic.takePayloads()).containsExactly("1");
    }

    @Test
    void otherDataUnderTheSameNumbersIsAConflictEvenIfOnlyARejectedMessageDiffers() throws Exception {
        append(builder(Limits.DEFAULTS, List.of("1", "{")), "p");

        assertThatThrownBy(() -> append(builder(Limits.DEFAULTS, List.of("1", "[")), "p"))
                .hasFieldOrPropertyWithValue("reason", RefusedException.Reason.CONFLICT);
    }

    @Test
    void onlyTheFirstTenThousandReasonsAreKept() throws Exception {
        PublishBatchBuilder builder = builder(Limits.DEFAULTS, List.of());
        for (int n = 0; n <= 10_000; n++) {
            builder.addBroken("bad " + n);
        }

        assertThat(append(builder, null).getRejectionsList())
                .endsWith(
                        rejection(9999, "bad 9999"),
                        rejection(10_000, "rejected, like more than 10000 others in its batch"));
    }

    @Test
    void aMessageThatWouldBeTakenForABlankIsRejected() throws Exception {
        PublishBatchBuilder builder = builder(Limits.DEFAULTS, List.of());
        builder.add(new MessageSlices().set(null, Headers.encode(Map.of(Blank.HEADER, "lost")), new byte[0]));
        builder.add(new MessageSlices().set(null, Headers.encode(Map.of(Blank.HEADER, "lost")), "1".getBytes(UTF_8)));

        assertThat(append(builder, null).getRejectionsList())
                .singleElement()
                .matches(rejection -> rejection.getReason().contains("weir-blank"));
    }

    private PublishBatchBuilder builder(Limits limits, List<String> payloads) throws RefusedException {
        PublishBatchBuilder builder = new PublishBatchBuilder(
                PublishValidator.of(topic.owner().definition(), null, limits.jsonDepth()),
                limits,
                PARTITIONS,
                0,
                new MemoryPool(1 << 30).charge());
        for (String payload : payloads) {
            builder.add(message(null, payload));
        }
        return builder;
    }

    private PublishAck append(PublishBatchBuilder builder, @Nullable String producer) throws RefusedException {
        return builder.append(topic.owner(), producer, 0).join();
    }

    private static MessageSlices message(@Nullable String key, String payload) {
        return new MessageSlices().set(key == null ? null : key.getBytes(UTF_8), new byte[0], payload.getBytes(UTF_8));
    }

    private static Rejection rejection(int index, String reason) {
        return Rejection.newBuilder().setIndex(index).setReason(reason).build();
    }
}
