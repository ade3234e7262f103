package io.weir.tests.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.weir.api.WeirClient;
import io.weir.api.v1.Message;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.api.v1.Rejection;
import io.weir.tests.support.Committed;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The protocol as a client written from publish.proto meets it. */
class GrpcPublishIT {
    @TempDir
    static Path folder;

    private static WeirProcess weir;
    private static WeirClient client;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, """
                commit_interval: 200ms
                create_topics: false
                limits: {message: 1KiB, request: 64KiB}
                topics: {verdicts: {key: $.k, partitions: 7}, resends: {partitions: 1}, gaps: {partitions: 1}, flood: {partitions: 1}}
                """);
        client = weir.client();
    }

    @AfterAll
    static void stop() throws Exception {
        client.close();
        weir.close();
    }

    private static final class Stream {
        final BlockingClientCall<PublishRequest, PublishResponse> call = PublisherServiceGrpc.newBlockingV2Stub(
                        client.channel())
                .withWaitForReady()
                .publish();
        final PublishOpened terms;

        Stream(String topic, String producer) throws Exception {
            call.write(PublishRequest.newBuilder()
                    .setOpen(OpenPublish.newBuilder().setTopic(topic).setProducerId(producer))
                    .build());
            terms = call.read().getOpened();
        }

        Stream send(long firstSequence, String... payloads) throws Exception {
            PublishBatch.Builder batch = PublishBatch.newBuilder().setFirstSequence(firstSequence);
            for (String payload : payloads) {
                batch.addMessages(Message.newBuilder().setPayload(ByteString.copyFromUtf8(payload)));
            }
            call.write(PublishRequest.newBuilder().setBatch(batch).build());
            return this;
        }

        PublishAck ack() throws Exception {
            return call.read().getAck();
        }
    }

    private static void assertFails(ThrowingCallable call, Status.Code code, String text) {
        assertThatThrownBy(call).isInstanceOfSatisfying(StatusException.class, failure -> {
            assertThat(failure.getStatus().getCode()).isEqualTo(code);
            assertThat(failure.getStatus().getDescription()).contains(text);
        });
    }

    private static List<String> committed(String topic) throws Exception {
        client.awaitCommit(topic);
        return Committed.in(weir.lake(), topic).payloads();
    }

    @Test
    void eachMessageGetsItsVerdict() throws Exception {
        PublishAck ack = new Stream("verdicts", "")
                .send(0, "{\"k\":21}", "{", "{\"k\":\"foobar\"}", "\"" + "x".repeat(2000) + "\"", "{\"k\":\"21\"}")
                .ack();

        // Kafka's murmur2 gives -973932308 for "21", and -790332482 for "foobar".
        int first = (-973932308 & Integer.MAX_VALUE) % 7;
        int second = (-790332482 & Integer.MAX_VALUE) % 7;
        assertThat(ack.getPartitionsList()).containsExactly(first, -1, second, -1, first);
        assertThat(ack.getOffsetsList()).containsExactly(0L, -1L, 0L, -1L, 1L);
        assertThat(ack.getRejectionsList()).extracting(Rejection::getIndex).containsExactly(1, 3);
        assertThat(ack.getRejections(1).getReason()).contains("2002 bytes", "limits.message");
    }

    @Test
    void aResendIsKnownAcrossARestartAndOtherDataIsNot() throws Exception {
        Stream first = new Stream("resends", "p");
        first.send(0, "1", "bad", "2").ack();
        committed("resends");
        first.send(3, "3").ack();
        weir.kill();
        weir.start();
        client.reconnectNow();

        Stream second = new Stream("resends", "p");
        assertThat(second.terms.getNextSequence()).isEqualTo(4);
        PublishAck resent = second.send(0, "1", "bad", "2").ack();
        assertThat(resent.getDuplicate()).isTrue();
        assertThat(resent.getRejectionsList()).extracting(Rejection::getIndex).containsExactly(1);
        assertThat(second.send(3, "3").ack().getDuplicate()).isTrue();
        assertThat(second.send(4, "4").ack().getOffsetsList()).containsExactly(3L);
        assertFails(() -> second.send(4, "5").ack(), Status.Code.FAILED_PRECONDITION, "expects sequence 5");
        assertThat(committed("resends")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void aGapEndsTheStreamAfterTheAcksThatAreDue() throws Exception {
        Stream stream = new Stream("gaps", "p").send(0, "1").send(2, "3");
        assertThat(stream.ack().getOffsetsList()).containsExactly(0L);
        assertFails(stream::ack, Status.Code.FAILED_PRECONDITION, "gap");
        assertThat(committed("gaps")).containsExactly("1");
    }

    @Test
    void aHalfCloseIsAnsweredAfterEveryAck() throws Exception {
        Stream stream = new Stream("flood", "p");
        int batches = 3 * stream.terms.getWindow();
        for (int sequence = 0; sequence < batches; sequence++) {
            stream.send(sequence, "{}");
        }
        stream.call.halfClose();
        for (long offset = 0; offset < batches; offset++) {
            assertThat(stream.ack().getOffsetsList()).containsExactly(offset);
        }
        assertThat(stream.call.read()).isNull();
    }

    @Test
    void wrongCallsAreRefusedInWords() {
        assertFails(() -> new Stream("other", ""), Status.Code.NOT_FOUND, "create_topics");
        assertFails(() -> new Stream("../x", ""), Status.Code.INVALID_ARGUMENT, "not a topic name");
        assertFails(() -> new Stream("gaps", "p".repeat(257)), Status.Code.INVALID_ARGUMENT, "producer_id");
        assertFails(() -> new Stream("gaps", "").send(0).ack(), Status.Code.INVALID_ARGUMENT, "at least one");
        assertFails(() -> new Stream("gaps", "").send(-1, "1").ack(), Status.Code.INVALID_ARGUMENT, "out of range");
        assertFails(
                () -> new Stream("gaps", "").send(0, "1".repeat(70_000)).ack(),
                Status.Code.RESOURCE_EXHAUSTED,
                "limits.request");
    }
}
