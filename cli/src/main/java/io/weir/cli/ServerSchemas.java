package io.weir.cli;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.weir.api.WeirClient;
import io.weir.api.relay.GetFormatRequest;
import io.weir.api.relay.GetSchemaRequest;
import io.weir.api.relay.RegisterAvroRequest;
import io.weir.api.relay.SchemaServiceGrpc;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.SchemaSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** Asks a running Weir how one topic's payloads are read. */
record ServerSchemas(WeirClient client, String topic, Duration patience) implements SchemaSource {
    /** With only its format and its bare payloads' schemas. */
    TopicDefinition format() throws IOException {
        try {
            return JsonRecords.decode(
                    "the topic's format",
                    stub().getFormat(GetFormatRequest.newBuilder()
                                    .setTopic(topic)
                                    .build())
                            .getJson()
                            .toByteArray(),
                    TopicDefinition.class);
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() == Status.Code.UNIMPLEMENTED) {
                // An earlier release, whose other format is JSON.
                return TopicDefinition.defaults(topic).withPayloads(TopicDefinition.PayloadFormat.BYTES, null);
            }
            throw failure(e);
        }
    }

    @Override
    public Optional<PayloadSchema> find(int id) {
        try {
            ByteString json = stub().getSchema(GetSchemaRequest.newBuilder()
                            .setTopic(topic)
                            .setId(id)
                            .build())
                    .getJson();
            return json.isEmpty()
                    ? Optional.empty()
                    : Optional.of(PayloadSchema.parse(
                            JsonRecords.decode("schema " + id, json.toByteArray(), SchemaText.class)));
        } catch (StatusRuntimeException e) {
            throw new UncheckedIOException(failure(e));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int register(SchemaText avro) throws IOException {
        try {
            return stub().registerAvro(RegisterAvroRequest.newBuilder()
                            .setTopic(topic)
                            .setSchema(avro.text())
                            .build())
                    .getId();
        } catch (StatusRuntimeException e) {
            throw failure(e);
        }
    }

    private SchemaServiceGrpc.SchemaServiceBlockingStub stub() {
        return SchemaServiceGrpc.newBlockingStub(client.channel())
                .withWaitForReady()
                .withDeadlineAfter(patience);
    }

    private static IOException failure(StatusRuntimeException e) {
        return new IOException(Objects.requireNonNullElse(
                e.getStatus().getDescription(), e.getStatus().getCode().name()));
    }
}
