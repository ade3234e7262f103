package io.weir.sources.publish;

import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.registry.Registries;
import io.weir.views.PublishValidator;
import io.weir.views.schema.SchemaSource;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What all publishing in one JVM shares.
 *
 * @param workers for requests that had to wait for memory
 * @param lookups for reading the lake, so that a store which does not answer takes no thread from the workers
 */
public record PublishContext(
        Lake lake, OwnerLookup owners, Limits limits, Executor workers, Scheduler lookups, Schemas schemas) {
    public PublishContext(
            Lake lake, OwnerLookup owners, Limits limits, Executor workers, Scheduler lookups, Registries registries) {
        this(lake, owners, limits, workers, lookups, new Schemas(registries));
    }

    /** The registries, and what each owner has had of them. */
    public static final class Schemas {
        public final Registries registries;
        private final Map<TopicOwner, SchemaAdmission> byOwner = Collections.synchronizedMap(new WeakHashMap<>());

        Schemas(Registries registries) {
            this.registries = registries;
        }
    }

    /** The services that take messages and tell of their commit, for topics that are owned in this JVM. */
    public Services services(TopicMaker maker, Channel asCaller) {
        ServiceDescriptor generated = PublisherServiceGrpc.getServiceDescriptor();
        MethodDescriptor<PublishRequest, PublishResponse> typed = PublisherServiceGrpc.getPublishMethod();
        MethodDescriptor<RawPublishRequest, PublishResponse> publish = typed.toBuilder(
                        RawPublishRequest.MARSHALLER, typed.getResponseMarshaller())
                .build();
        ServerServiceDefinition publisher = ServerServiceDefinition.builder(
                        ServiceDescriptor.newBuilder(generated.getName())
                                .setSchemaDescriptor(generated.getSchemaDescriptor())
                                .addMethod(publish)
                                .build())
                .addMethod(publish, (call, headers) -> new PublishStream(call, this))
                .build();
        BodyPublisher bodies = new BodyPublisher(this);
        return new Services(
                List.of(publisher, bodies.bindService(), new CommitWaiter(this).bindService()),
                bodies.forNewTopics(maker, asCaller).bindService());
    }

    /** @param forNewTopics takes an HTTP body in the place of an owner, while there is no such topic */
    public record Services(List<ServerServiceDefinition> atOwner, ServerServiceDefinition forNewTopics) {}

    public RequestRunner runner() {
        return new RequestRunner(lake.memory(), workers, lookups);
    }

    /** It does not wait: a call comes here only once its topic has an owner. */
    public TopicOwner owner(String topic) throws RefusedException {
        CompletableFuture<TopicOwner> owner = owners.owner(topic);
        if (!owner.isDone()) {
            throw new RefusedException(RefusedException.Reason.UNAVAILABLE, "topic " + topic + " is restarting");
        }
        try {
            return owner.join();
        } catch (CompletionException e) {
            throw RefusedException.of(e);
        }
    }

    /** Any front door may have stored a new definition, for a client that is about to publish under it. */
    TopicOwner ownerWithLatestDefinition(String topic) throws RefusedException {
        TopicOwner owner = owner(topic);
        try {
            lake.topics().after(owner.definition()).ifPresent(owner::redefine);
            return owner;
        } catch (IOException e) {
            throw RefusedException.of(e);
        }
    }

    /** @param owner absent if the messages are only judged, for a topic that does not exist */
    public PublishValidator validator(@Nullable TopicOwner owner, TopicDefinition definition, @Nullable String keyPath)
            throws RefusedException {
        SchemaSource source = owner == null
                ? SchemaSource.NONE
                : schemas.byOwner
                        .computeIfAbsent(owner, first -> new SchemaAdmission(lake, schemas.registries, owner))
                        .source(definition);
        try {
            return PublishValidator.of(definition, keyPath, limits.jsonDepth(), source);
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, FailureText.of(e));
        }
    }

    public static RefusedException overloaded() {
        return new RefusedException(
                RefusedException.Reason.OVERLOADED, "messages are arriving faster than the lake can store them");
    }

    RefusedException requestTooLarge() {
        return new RefusedException(RefusedException.Reason.TOO_LARGE, limits.requestTooLarge());
    }
}
