package io.weir.sources.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import io.weir.api.v1.Message;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.lake.Limits;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.owner.RefusedException;
import io.weir.views.PublishValidator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Holds the reader to the generated parser, also on encodings that protobuf allows and Java never writes. */
class RawPublishRequestTest {
    private final Random random = new Random(20260301);

    @AutoClose
    private final PublishedTopic topic = new PublishedTopic(PublishedTopic.bytes(), Limits.DEFAULTS);

    RawPublishRequestTest() throws IOException {}

    @Test
    void readsShuffledRepeatedAndUnknownFieldsAsTheGeneratedParserDoes() throws Exception {
        for (int round = 0; round < 300; round++) {
            assertReadAsGenerated(randomRequest());
        }
    }

    @Test
    void aRequestThatIsCutShortIsRefused() {
        ByteString whole = field(2, field(2, field(1, bytes(3)).concat(field(2, bytes(200)))));
        for (int length = 1; length < whole.size(); length++) {
            ByteString cut = whole.substring(0, length);
            assertThatThrownBy(() -> PublishRequest.parseFrom(cut)).isInstanceOf(InvalidProtocolBufferException.class);
            assertThatThrownBy(() -> raw(cut).readBatch(builder()))
                    .hasMessageStartingWith("the request is not a weir.v1.PublishRequest");
        }
    }

    @Test
    void aRequestWithAWrongByteIsReadAsTheGeneratedParserDoesOrRefusedAsInvalid() throws Exception {
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            byte[] bytes = randomRequest().toByteArray();
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            ByteString request = ByteString.copyFrom(bytes);
            try {
                raw(request).readBatch(builder());
            } catch (RefusedException e) {
                assertThat(e.reason()).isEqualTo(RefusedException.Reason.INVALID);
                refused++;
                continue;
            }
            assertReadAsGenerated(request);
        }
        assertThat(refused).isBetween(100, 900);
    }

    @Test
    void sequenceNumbersMustFitInALong() throws RefusedException {
        assertThat(raw(oneMessage(Long.MAX_VALUE - 1, 1).toByteString()).readBatch(builder()))
                .isEqualTo(Long.MAX_VALUE - 1);
        for (long sequence : new long[] {-1, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> raw(oneMessage(sequence, 1).toByteString()).readBatch(builder()))
                    .hasMessage("first_sequence " + sequence + " is out of range");
        }
    }

    @Test
    void aReusedArrayShowsNothingOfTheRequestBefore() throws Exception {
        List<PublishRequest> requests = List.of(oneMessage(0, 900_000), oneMessage(1, 800_000));
        List<PublishBatchBuilder> builders = List.of(builder(), builder());
        for (int index = 0; index < requests.size(); index++) {
            RawPublishRequest raw = RawPublishRequest.MARSHALLER.parse(
                    PublisherServiceGrpc.getPublishMethod().streamRequest(requests.get(index)));
            raw.readBatch(builders.get(index));
            raw.release();
        }

        for (int index = 0; index < requests.size(); index++) {
            builders.get(index).append(topic.owner(), null, 0).join();
            assertThat(topic.takeMessages())
                    .isEqualTo(requests.get(index).getBatch().getMessagesList());
        }
    }

    private void assertReadAsGenerated(ByteString request) throws IOException, RefusedException {
        PublishBatch expected = PublishRequest.parseFrom(request).getBatch();
        PublishBatchBuilder builder = builder();

        assertThat(raw(request).readBatch(builder)).isEqualTo(expected.getFirstSequence());
        builder.append(topic.owner(), null, 0).join();
        assertThat(topic.takeMessages())
                .isEqualTo(expected.getMessagesList().stream()
                        .map(message -> message.toBuilder()
                                .setUnknownFields(UnknownFieldSet.getDefaultInstance())
                                .build())
                        .toList());
    }

    private PublishBatchBuilder builder() {
        return new PublishBatchBuilder(
                PublishValidator.of(topic.owner().definition(), null, 1),
                Limits.DEFAULTS,
                1,
                0,
                new MemoryPool(1 << 30).charge());
    }

    private static RawPublishRequest raw(ByteString request) {
        return RawPublishRequest.MARSHALLER.parse(request.newInput());
    }

    private PublishRequest oneMessage(long sequence, int payloadBytes) {
        return PublishRequest.newBuilder()
                .setBatch(PublishBatch.newBuilder()
                        .setFirstSequence(sequence)
                        .addMessages(Message.newBuilder().setPayload(bytes(payloadBytes))))
                .build();
    }

    private ByteString randomRequest() {
        return shuffled(repeat(1, 2, () -> field(PublishRequest.BATCH_FIELD_NUMBER, randomBatch())));
    }

    private ByteString randomBatch() {
        return shuffled(
                repeat(
                        0,
                        2,
                        () -> PublishBatch.newBuilder()
                                .setFirstSequence(random.nextLong(1L << 50))
                                .build()
                                .toByteString()),
                repeat(1, 4, () -> field(PublishBatch.MESSAGES_FIELD_NUMBER, randomMessage())));
    }

    private ByteString randomMessage() {
        return shuffled(
                repeat(0, 2, () -> field(Message.KEY_FIELD_NUMBER, bytes(random.nextInt(3)))),
                repeat(
                        0,
                        2,
                        () -> field(
                                Message.PAYLOAD_FIELD_NUMBER,
                                bytes(random.nextInt(10) == 0 ? 200 : random.nextInt(5)))),
                repeat(
                        0,
                        2,
                        () -> Message.newBuilder()
                                .putHeaders("é".repeat(random.nextInt(3)), "v".repeat(random.nextInt(3)))
                                .build()
                                .toByteString()));
    }

    private List<ByteString> repeat(int least, int most, Supplier<ByteString> field) {
        return Stream.generate(field).limit(random.nextInt(least, most + 1)).toList();
    }

    /** These fields in any order, and at times one that a later version might add, in each wire type. */
    @SafeVarargs
    private ByteString shuffled(List<ByteString>... known) {
        List<ByteString> fields = new ArrayList<>();
        Arrays.stream(known).forEach(fields::addAll);
        if (random.nextInt(4) == 0) {
            fields.add(field(
                    9,
                    UnknownFieldSet.Field.newBuilder()
                            .addVarint(random.nextLong())
                            .addFixed32(1)
                            .addFixed64(2)
                            .addLengthDelimited(bytes(2))
                            .addGroup(UnknownFieldSet.getDefaultInstance())));
        }
        Collections.shuffle(fields, random);
        return ByteString.copyFrom(fields);
    }

    private static ByteString field(int number, ByteString value) {
        return field(number, UnknownFieldSet.Field.newBuilder().addLengthDelimited(value));
    }

    private static ByteString field(int number, UnknownFieldSet.Field.Builder values) {
        return UnknownFieldSet.newBuilder()
                .addField(number, values.build())
                .build()
                .toByteString();
    }

    private ByteString bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return ByteString.copyFrom(bytes);
    }
}
