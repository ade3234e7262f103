package io.weir.sources.publish;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PublishStreamTest {
    private static final OpenPublish OPEN =
            OpenPublish.newBuilder().setTopic("t").setProducerId("p").build();

    @AutoClose
    private final PublishedTopic topic =
            new PublishedTopic(PublishedTopic.json(1, null), PublishedTopic.limits(100, 1000, 10));

    PublishStreamTest() throws IOException {}

    @Test
    void openingGivesTheTermsAndWhereTheProducerLeftOff() {
        new Call().open(OPEN).send(0, "1", "2", "3");

        assertThat(new Call().open(OPEN).responses.get(0).getOpened())
                .isEqualTo(PublishOpened.newBuilder()
                        .setPartitions(1)
                        .setWindow(32)
                        .setNextSequence(3)
                        .setJson(true)
                        .setMaxMessageBytes(100)
                        .setMaxRequestBytes(1000)
                        .setMaxRequestMessages(10)
                        .build());
    }

    @Test
    void acksComeInOrderOnceDurableAndTheCallEndsAfterThem() {
        Call call = new Call().open(OPEN);
        topic.pause();
        call.send(0, "1", "2").send(2, "3").halfClose();
        assertThat(call.acks()).isEmpty();
        assertThat(call.status).isNull();
        assertThat(topic.holdsMemory()).isTrue();

        topic.resume();

        assertThat(call.acks()).extracting(PublishAck::getFirstSequence).containsExactly(0L, 2L);
        assertThat(call.acks()).extracting(PublishAck::getOffsetsList).containsExactly(List.of(0L, 1L), List.of(2L));
        call.assertEnded(Status.Code.OK, "");
        assertThat(topic.holdsMemory()).isFalse();
    }

    @Test
    void takesNoMoreThanAWindowOfUnansweredBatches() {
        Call call = new Call().open(OPEN);
        topic.pause();
        LongStream.range(0, 40).forEach(sequence -> call.send(sequence, "1"));
        CompletableFuture<Long> taken = topic.owner().nextSequence("producer:p");

        topic.resume();

        assertThat(taken).isCompletedWithValue(32L);
        assertThat(call.acks())
                .extracting(PublishAck::getFirstSequence)
                .isEqualTo(LongStream.range(0, 40).boxed().toList());
    }

    @Test
    void stopsTakingBatchesFromAPublisherThatReadsNoAcks() throws IOException {
        Call call = new Call(1).open(OPEN);
        LongStream.range(0, 10).forEach(sequence -> call.send(sequence, "1"));
        assertThat(topic.takePayloads()).hasSizeLessThan(2);

        call.read(100);

        assertThat(call.acks()).hasSize(10);
    }

    @Test
    void aRefusalWaitsBehindEarlierAcksAndNoLaterBatchIsTaken() throws IOException {
        Call call = new Call().open(OPEN);
        topic.pause();
        call.send(0, "1").send(5, "2").send(1, "3");
        assertThat(call.status).isNull();

        topic.resume();

        assertThat(call.acks()).hasSize(1);
        call.assertEnded(Status.Code.FAILED_PRECONDITION, "expects sequence 1 from this producer, and got 5");
        assertThat(topic.takePayloads()).containsExactly("1");
        assertThat(topic.holdsMemory()).isFalse();
    }

    @Test
    void aFailedWriteEndsTheCallAndItsResendIsADuplicate() throws IOException {
        Call call = new Call().open(OPEN).send(0, "1");
        topic.fillDisk();
        call.send(1, "2");
        call.assertEnded(Status.Code.UNAVAILABLE, "No space left on device");
        assertThat(topic.holdsMemory()).isFalse();

        topic.resume();
        call.send(2, "\"after the end\"");
        Call again = new Call().open(OPEN).send(1, "2").send(2, "3");

        assertThat(again.acks()).extracting(PublishAck::getDuplicate).containsExactly(true, false);
        assertThat(topic.takePayloads()).containsExactly("1", "2", "3");
    }

    @Test
    void withoutAProducerIdAResendIsStoredAgain() throws IOException {
        new Call().open(OPEN.toBuilder().clearProducerId().build()).send(0, "1").send(0, "1");

        assertThat(topic.takePayloads()).containsExactly("1", "1");
    }

    @Test
    void anOpenStreamFollowsADefinitionThatALaterOpenFinds() throws IOException {
        Call call = new Call().open(OPEN).send(0, "{\"id\":\"a\"}");
        topic.lake().topics().define("t", stored -> PublishedTopic.json(1, "$.id"));
        new Call().open(OPEN);
        call.send(1, "{\"id\":\"b\"}");

        assertThat(topic.takeMessages())
                .extracting(message -> message.getKey().toStringUtf8())
                .containsExactly("", "b");
    }

    @Test
    void aBadRequestEndsTheCallWithItsCause() throws IOException {
        new Call().send(0, "1").assertEnded(Status.Code.INVALID_ARGUMENT, "must be `open`");
        new Call().open(OPEN.toBuilder().setTopic("u").build()).assertEnded(Status.Code.NOT_FOUND, "no u");
        new Call()
                .open(OPEN.toBuilder().setProducerId("é".repeat(129)).build())
                .assertEnded(Status.Code.INVALID_ARGUMENT, "more than 256 bytes");
        new Call()
                .open(OPEN.toBuilder().setKeyPath("$.a[*]").build())
                .assertEnded(Status.Code.INVALID_ARGUMENT, "no wildcard");
        new Call().open(OPEN).open(OPEN).assertEnded(Status.Code.INVALID_ARGUMENT, "at least one message");
        new Call().open(OPEN).send(0, "1".repeat(1000)).assertEnded(Status.Code.RESOURCE_EXHAUSTED, "limits.request");

        assertThat(topic.takePayloads()).isEmpty();
        assertThat(topic.holdsMemory()).isFalse();
    }

    private final class Call extends ClientCall.Listener<PublishResponse> {
        private final ClientCall<PublishRequest, PublishResponse> call =
                topic.channel().newCall(PublisherServiceGrpc.getPublishMethod(), CallOptions.DEFAULT);
        private final List<PublishResponse> responses = new ArrayList<>();
        private @Nullable Status status;

        Call() {
            this(1000);
        }

        Call(int responsesToRead) {
            call.start(this, new Metadata());
            read(responsesToRead);
        }

        void read(int count) {
            call.request(count);
        }

        Call open(OpenPublish open) {
            call.sendMessage(PublishRequest.newBuilder().setOpen(open).build());
            return this;
        }

        Call send(long firstSequence, String... payloads) {
            PublishBatch.Builder batch = PublishBatch.newBuilder().setFirstSequence(firstSequence);
            for (String payload : payloads) {
                batch.addMessagesBuilder().setPayload(ByteString.copyFromUtf8(payload));
            }
            call.sendMessage(PublishRequest.newBuilder().setBatch(batch).build());
            return this;
        }

        void halfClose() {
            call.halfClose();
        }

        List<PublishAck> acks() {
            return responses.stream()
                    .filter(PublishResponse::hasAck)
                    .map(PublishResponse::getAck)
                    .toList();
        }

        void assertEnded(Status.Code code, String cause) {
            assertThat(status).extracting(Status::getCode).isEqualTo(code);
            assertThat(String.valueOf(status.getDescription())).contains(cause);
        }

        @Override
        public void onMessage(PublishResponse response) {
            responses.add(response);
        }

        @Override
        public void onClose(Status closed, Metadata trailers) {
            status = closed;
        }
    }
}
