package io.weir.server.registry;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.GetFormatRequest;
import io.weir.api.relay.GetFormatResponse;
import io.weir.api.relay.GetSchemaRequest;
import io.weir.api.relay.GetSchemaResponse;
import io.weir.api.relay.RegisterAvroRequest;
import io.weir.api.relay.RegisterAvroResponse;
import io.weir.api.relay.SchemaServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.topic.InputRules;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicSchemas;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Right;
import io.weir.sources.registry.Registries;
import io.weir.sources.registry.RegistryException;
import io.weir.sources.registry.SchemaRequest;
import java.io.IOException;
import java.util.List;

/** Gives commands a topic's schemas, at any door. Its calls block. */
public final class SchemaService extends SchemaServiceGrpc.SchemaServiceImplBase {
    private final Lake lake;
    private final Registries registries;

    public SchemaService(Lake lake, Registries registries) {
        this.lake = lake;
        this.registries = registries;
    }

    @Override
    public void getFormat(GetFormatRequest request, StreamObserver<GetFormatResponse> response) {
        answer(request.getTopic(), response, topic -> {
            InputRules bare = new InputRules(
                    List.of(), false, null, topic.inputOrDefault().schemas());
            TopicDefinition format = TopicDefinition.defaults(topic.name()).withPayloads(topic.payloadFormat(), bare);
            return GetFormatResponse.newBuilder()
                    .setJson(ByteString.copyFrom(JsonRecords.encode(format)))
                    .build();
        });
    }

    @Override
    public void getSchema(GetSchemaRequest request, StreamObserver<GetSchemaResponse> response) {
        answer(
                request.getTopic(),
                response,
                topic -> GetSchemaResponse.newBuilder()
                        .setJson(new TopicSchemas(lake.store(), topic)
                                .find(request.getId())
                                .map(JsonRecords::encode)
                                .map(ByteString::copyFrom)
                                .orElse(ByteString.EMPTY))
                        .build());
    }

    @Override
    public void registerAvro(RegisterAvroRequest request, StreamObserver<RegisterAvroResponse> response) {
        answer(request.getTopic(), response, topic -> {
            AdmissionInterceptor.caller().require(Right.PUBLISH, topic.name());
            SchemaRequest schema = new SchemaRequest(SchemaText.Language.AVRO, request.getSchema(), List.of());
            return RegisterAvroResponse.newBuilder()
                    .setId(registries.of(topic).register(topic.name() + "-value", schema))
                    .build();
        });
    }

    private <T> void answer(String topic, StreamObserver<T> response, Call<T> call) {
        try {
            if (!AdmissionInterceptor.caller().covers(topic)) {
                AdmissionInterceptor.caller().require(Right.SUBSCRIBE, topic);
            }
            response.onNext(call.answer(lake.topics()
                    .latest(TopicName.check(topic))
                    .orElseThrow(() -> Status.NOT_FOUND
                            .withDescription("there is no topic " + topic)
                            .asException())));
            response.onCompleted();
        } catch (StatusException e) {
            response.onError(e);
        } catch (RegistryException | IllegalArgumentException e) {
            response.onError(
                    Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asException());
        } catch (IOException e) {
            response.onError(
                    Status.UNAVAILABLE.withDescription(FailureText.of(e)).asException());
        }
    }

    private interface Call<T> {
        T answer(TopicDefinition topic) throws IOException, RegistryException, StatusException;
    }
}
