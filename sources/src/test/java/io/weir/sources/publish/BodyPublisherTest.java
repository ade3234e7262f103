package io.weir.sources.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.relay.RelayServiceGrpc;
import io.weir.api.v1.Message;
import io.weir.lake.Limits;
import io.weir.lake.memory.MemoryPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BodyPublisherTest {
    @AutoClose
    private PublishedTopic topic;

    @Test
    void goodMessagesAreStoredWithTheKeyAndHeadersAndBadOnesAreListedByLine() throws IOException {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);

        PublishBodyResponse response = publish(body("{\"a\":1}\n\n{\"a\":}\n{\"a\":3}\n")
                .setKey(ByteString.copyFromUtf8("k"))
                .putHeaders("h", "v"));

        assertThat(response.getStatus()).isEqualTo(422);
        assertThat(response.getJson())
                .matches("\\{\"accepted\":2,\"duplicates\":0,\"rejected\":\\[\\{\"line\":3,\"reason\":\".+\"}]}");
        Message.Builder stored =
                Message.newBuilder().setKey(ByteString.copyFromUtf8("k")).putHeaders("h", "v");
        assertThat(topic.takeMessages())
                .containsExactly(
                        stored.setPayload(ByteString.copyFromUtf8("{\"a\":1}")).build(),
                        stored.setPayload(ByteString.copyFromUtf8("{\"a\":3}")).build());
        assertThat(topic.holdsMemory()).isFalse();
    }

    @Test
    void anIdempotencyKeyStoresItsBodyOnceAndRefusesAnother() throws IOException {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);
        assertThat(publish(body("[]").setIdempotencyKey("once")).getStatus()).isEqualTo(200);
        publish(body("{}\n{}").setIdempotencyKey("once"));

        assertThat(publish(body("{}\n{}").setIdempotencyKey("once")).getJson())
                .isEqualTo("{\"accepted\":0,\"duplicates\":2,\"rejected\":[]}");
        assertThatThrownBy(() -> publish(body("{}").setIdempotencyKey("once")))
                .hasMessage("FAILED_PRECONDITION: this Idempotency-Key was used before with another body");
        assertThat(topic.takePayloads()).hasSize(2);
    }

    @Test
    void onlyAThousandRejectionsAreListed() throws IOException {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);

        JsonNode answer = new ObjectMapper()
                .readTree(publish(body("{\"a\":}\n".repeat(1003))).getJson());

        assertThat(answer.get("rejected")).hasSize(1000);
        assertThat(answer.get("rejected_unlisted").asInt()).isEqualTo(3);
    }

    @Test
    void aBodyOfBytesIsOneMessageUnlessItsFramingSaysOtherwise() throws IOException {
        topic = new PublishedTopic(PublishedTopic.bytes(), Limits.DEFAULTS);

        publish(body("a\nb"));
        publish(body("c\nd").setFraming(PublishBodyRequest.Framing.FRAMING_LINES));
        publish(gzipped("e\nf").setFraming(PublishBodyRequest.Framing.FRAMING_COMPRESSED));

        assertThat(topic.takePayloads()).containsExactly("a\nb", "c", "d", "e\nf");
    }

    @Test
    void aBodyThatGrowsOverTheLimitStoresNothing() throws IOException {
        topic = new PublishedTopic(PublishedTopic.json(1, null), PublishedTopic.limits(20_000, 100_000, 100_000));

        assertThatThrownBy(() -> publish(gzipped("{}\n".repeat(40_000))))
                .hasMessageMatching("RESOURCE_EXHAUSTED: .* limits.request");
        assertThatThrownBy(() -> publish(body("{}\n".repeat(200)).putHeaders("h", "v".repeat(10_000))))
                .hasMessageMatching("RESOURCE_EXHAUSTED: .* limits.request");
        assertThat(topic.takePayloads()).isEmpty();
        assertThat(topic.holdsMemory()).isFalse();
    }

    @Test
    void aBodyThatOutgrowsItsChargeWaitsForTheLargeOnesWhileSmallOnesGoOn() throws Exception {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);
        MemoryPool.Charge other = topic.lake().memory().large().charge().await(Long.MAX_VALUE);

        CompletableFuture<PublishBodyResponse> large = send(List.of(
                gzipped(("\"" + "x".repeat(1 << 20) + "\"\n").repeat(12)).build()));
        publish(body("1"));
        assertThat(large).isNotDone();
        other.close();

        assertThat(large.get().getJson()).contains("\"accepted\":12,");
        assertThat(topic.owner().head().mark().messages()).isEqualTo(13);
    }

    @Test
    void aBodyInPiecesIsOneRequestAlsoOnceItHasMovedToDisk() throws Exception {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);
        List<String> lines = IntStream.range(0, 300)
                .mapToObj(n -> "\"" + n + "x".repeat(10_000) + "\"")
                .toList();
        String text = String.join("\n", lines);

        List<PublishBodyRequest> pieces = new ArrayList<>();
        for (int at = 0; at < text.length(); at += 77_777) {
            pieces.add(body(text.substring(at, Math.min(text.length(), at + 77_777)))
                    .build());
        }

        assertThat(send(pieces).get().getStatus()).isEqualTo(200);
        assertThat(topic.takePayloads()).isEqualTo(lines);
        assertThat(topic.holdsMemory()).isFalse();
    }

    @Test
    void nothingIsStoredOfABodyWhoseCallBreaksOff() throws IOException {
        topic = new PublishedTopic(PublishedTopic.json(1, null), Limits.DEFAULTS);
        StreamObserver<PublishBodyRequest> call = start(new CompletableFuture<>());

        call.onNext(body("{}\n{}\n").build());
        assertThat(topic.holdsMemory()).isTrue();
        call.onError(new IOException("the client has gone"));

        assertThat(topic.takePayloads()).isEmpty();
        assertThat(topic.holdsMemory()).isFalse();
    }

    private PublishBodyResponse publish(PublishBodyRequest.Builder request) {
        try {
            return send(List.of(request.build())).join();
        } catch (CompletionException e) {
            throw (RuntimeException) e.getCause();
        }
    }

    private CompletableFuture<PublishBodyResponse> send(List<PublishBodyRequest> pieces) {
        CompletableFuture<PublishBodyResponse> answer = new CompletableFuture<>();
        StreamObserver<PublishBodyRequest> call = start(answer);
        pieces.forEach(call::onNext);
        call.onCompleted();
        return answer;
    }

    private StreamObserver<PublishBodyRequest> start(CompletableFuture<PublishBodyResponse> answer) {
        return RelayServiceGrpc.newStub(topic.channel()).publishBody(new StreamObserver<>() {
            @Override
            public void onNext(PublishBodyResponse response) {
                answer.complete(response);
            }

            @Override
            public void onError(Throwable failure) {
                answer.completeExceptionally(failure);
            }

            @Override
            public void onCompleted() {}
        });
    }

    private static PublishBodyRequest.Builder body(String text) {
        return PublishBodyRequest.newBuilder().setTopic("t").setBody(ByteString.copyFromUtf8(text));
    }

    private static PublishBodyRequest.Builder gzipped(String text) throws IOException {
        ByteString.Output packed = ByteString.newOutput();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return body("").setBody(packed.toByteString());
    }
}
