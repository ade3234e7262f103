package io.weir.server.routing;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors;
import com.google.protobuf.MessageOrBuilder;
import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusException;
import io.weir.api.v1.SubscribeRequest;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.owner.RefusedException;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.sources.publish.RawPublishRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets any front door serve any topic. It reads the topic from a call's first request, checks the caller's right to it,
 * and then passes the call whole to the service in this JVM, or to the door of the topic's owner.
 */
public final class Router {
    /** The id of the door that a relayed call is meant for. */
    static final Metadata.Key<String> DOOR = Metadata.Key.of("weir-door", Metadata.ASCII_STRING_MARSHALLER);

    /** Present once a door of the job has relayed a call, which must then not be relayed again. */
    static final Metadata.Key<String> LAST_HOP = Metadata.Key.of("weir-last-hop", Metadata.ASCII_STRING_MARSHALLER);

    /** Any other method needs the admin right. */
    private static final Map<String, Right> RIGHTS = Map.of(
            "Publish",
            Right.PUBLISH,
            "PublishBody",
            Right.PUBLISH,
            "AwaitCommit",
            Right.PUBLISH,
            "Reload",
            Right.PUBLISH,
            "Subscribe",
            Right.SUBSCRIBE,
            "AppendRecords",
            Right.PUBLISH,
            "ReadRecords",
            Right.SUBSCRIBE,
            "AwaitRecords",
            Right.SUBSCRIBE);

    private static final Set<String> CREATING = Set.of("Publish", "PublishBody", "Subscribe");

    /** These are not kept waiting for an owner, as their callers ask about other topics too. */
    private static final Set<String> IMPATIENT = Set.of("GetPulse", "ReadRecords");

    private static final Set<String> WITH_ANY_RIGHT = Set.of("GetPulse", "CheckComplete", "FindOffsets");

    private final String doorId;
    private final TopicDirectory directory;
    private final Authenticator access;
    private final RelayChannels relays;
    private final Executor calls;
    private final @Nullable ServerServiceDefinition forNewTopics;

    /** @param forNewTopics its methods take the calls for a topic that does not exist, and decide whether to make it */
    public Router(
            String doorId,
            TopicDirectory directory,
            Authenticator access,
            RelayChannels relays,
            Executor calls,
            @Nullable ServerServiceDefinition forNewTopics) {
        this.forNewTopics = forNewTopics;
        this.doorId = doorId;
        this.calls = calls;
        this.directory = directory;
        this.access = access;
        this.relays = relays;
    }

    public ServerServiceDefinition route(ServerServiceDefinition service) {
        ServerServiceDefinition.Builder routed = ServerServiceDefinition.builder(service.getServiceDescriptor());
        service.getMethods().forEach(method -> routed.addMethod(route(method)));
        return routed.build();
    }

    private <Q, A> ServerMethodDefinition<Q, A> route(ServerMethodDefinition<Q, A> method) {
        return method.withServerCallHandler((call, headers) -> {
            call.request(1);
            return new Unrouted<>(method, call, headers);
        });
    }

    private static String topicOf(Object request) throws RefusedException {
        String topic =
                request instanceof RawPublishRequest raw ? raw.open().getTopic() : topicIn((MessageOrBuilder) request);
        if (topic.isEmpty()) {
            throw new RefusedException(RefusedException.Reason.INVALID, "the first request must name a topic");
        }
        try {
            return TopicName.check(topic);
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, FailureText.of(e));
        }
    }

    /** The field named {@code topic}, in the request or in the one message that it wraps. */
    private static String topicIn(MessageOrBuilder request) {
        Descriptors.FieldDescriptor field = request.getDescriptorForType().findFieldByName("topic");
        if (field != null) {
            return (String) request.getField(field);
        }
        return request.getAllFields().values().stream()
                .filter(MessageOrBuilder.class::isInstance)
                .map(part -> topicIn((MessageOrBuilder) part))
                .findFirst()
                .orElse("");
    }

    /** Stands in for a call's listener until its first request has said where the call belongs. */
    private final class Unrouted<Q, A> extends ServerCall.Listener<Q> {
        private final ServerMethodDefinition<Q, A> method;
        private final ServerCall<Q, A> call;
        private final Metadata headers;
        /** What has happened to the call while its route was being looked for. */
        private final List<Consumer<ServerCall.Listener<Q>>> missed = new ArrayList<>();

        private boolean asked;
        private ServerCall.@Nullable Listener<Q> target;

        Unrouted(ServerMethodDefinition<Q, A> method, ServerCall<Q, A> call, Metadata headers) {
            this.method = method;
            this.call = call;
            this.headers = headers;
        }

        @Override
        public synchronized void onMessage(Q request) {
            if (asked) {
                pass(listener -> listener.onMessage(request));
                return;
            }
            asked = true;
            missed.add(listener -> listener.onMessage(request));
            missed.add(ServerCall.Listener::onReady);
            try {
                String topic = topicOf(request);
                CompletableFuture<TopicDirectory.Route> route = directory.route(admit(topic, request));
                if (route.isDone()) {
                    start(topic, route);
                } else {
                    Executor inContext = Context.current().fixedContextExecutor(calls);
                    var unused = route.whenCompleteAsync((found, failure) -> start(topic, route), inContext);
                }
            } catch (RefusedException e) {
                refuse(GrpcStatuses.of(e));
            } catch (StatusException e) {
                refuse(e.getStatus());
            }
        }

        private synchronized void start(String topic, CompletableFuture<TopicDirectory.Route> route) {
            try {
                ServerCall.Listener<Q> started = listenerAt(topic, route);
                target = started;
                missed.forEach(event -> event.accept(started));
                missed.clear();
            } catch (RuntimeException e) {
                RefusedException refusal = RefusedException.of(e);
                // Publishers and subscribers wait for a repair. Others are told at once.
                boolean waits = refusal.reason() == RefusedException.Reason.DAMAGED && CREATING.contains(name());
                refuse(waits ? Status.UNAVAILABLE.withDescription(refusal.getMessage()) : GrpcStatuses.of(refusal));
            }
        }

        private ServerCall.Listener<Q> listenerAt(String topic, CompletableFuture<TopicDirectory.Route> route) {
            ServerCall<Q, A> resumed = new FirstRequestTaken<>(call);
            ServerMethodDefinition<Q, A> standIn = standIn();
            boolean missing = route.handle((found, failure) -> failure != null
                            && RefusedException.of(failure).reason() == RefusedException.Reason.NOT_FOUND)
                    .join();
            if (missing && standIn != null) {
                return standIn.getServerCallHandler().startCall(resumed, headers);
            }
            return route.join() instanceof TopicDirectory.Remote remote
                    ? relays.relay(
                            resumed,
                            headers,
                            "the owner of topic " + topic,
                            remote.door(),
                            () -> directory.forget(remote.door()))
                    : method.getServerCallHandler().startCall(resumed, headers);
        }

        @SuppressWarnings("unchecked") // A method's name settles its types.
        private @Nullable ServerMethodDefinition<Q, A> standIn() {
            return forNewTopics == null
                    ? null
                    : (ServerMethodDefinition<Q, A>)
                            forNewTopics.getMethod(method.getMethodDescriptor().getFullMethodName());
        }

        private String name() {
            return requireNonNull(method.getMethodDescriptor().getBareMethodName());
        }

        private TopicDirectory.Lookup admit(String topic, Q request) throws RefusedException, StatusException {
            String meantFor = headers.get(DOOR);
            if (meantFor != null && !meantFor.equals(doorId)) {
                throw new RefusedException(
                        RefusedException.Reason.UNAVAILABLE, "the owner of topic " + topic + " is gone");
            }
            String name = name();
            Authenticator.Caller caller = access.caller(headers.get(Authenticator.AUTHORIZATION));
            if (!WITH_ANY_RIGHT.contains(name) || !caller.covers(topic)) {
                caller.require(RIGHTS.getOrDefault(name, Right.ADMIN), topic);
            }
            String deadLetters = request instanceof SubscribeRequest subscribe
                    ? subscribe.getOpen().getPolicy().getDeadLetterTopic()
                    : "";
            if (!deadLetters.isEmpty()) {
                caller.require(Right.PUBLISH, deadLetters);
            }
            boolean existingOnly =
                    (request instanceof RawPublishRequest raw && raw.open().getExistingOnly())
                            || (request instanceof SubscribeRequest again
                                    && again.getOpen().hasGeneration());
            return new TopicDirectory.Lookup(
                    topic,
                    CREATING.contains(name) && !existingOnly && standIn() == null,
                    !headers.containsKey(LAST_HOP),
                    !IMPATIENT.contains(name));
        }

        private void refuse(Status status) {
            target = new ServerCall.Listener<>() {};
            missed.clear();
            call.close(status, new Metadata());
        }

        private synchronized void pass(Consumer<ServerCall.Listener<Q>> event) {
            if (target != null) {
                event.accept(target);
            } else if (asked) {
                missed.add(event);
            }
        }

        @Override
        public synchronized void onHalfClose() {
            if (asked) {
                pass(ServerCall.Listener::onHalfClose);
            } else {
                refuse(Status.INVALID_ARGUMENT.withDescription("the call ended before its first request"));
            }
        }

        @Override
        public void onCancel() {
            pass(ServerCall.Listener::onCancel);
        }

        @Override
        public void onComplete() {
            pass(ServerCall.Listener::onComplete);
        }

        @Override
        public void onReady() {
            pass(ServerCall.Listener::onReady);
        }
    }

    /** The router has asked for one request already, so the service's first demand is met. */
    private static final class FirstRequestTaken<Q, A> extends ForwardingServerCall.SimpleForwardingServerCall<Q, A> {
        private final AtomicBoolean owed = new AtomicBoolean(true);

        FirstRequestTaken(ServerCall<Q, A> call) {
            super(call);
        }

        @Override
        public void request(int count) {
            int rest = owed.getAndSet(false) ? count - 1 : count;
            if (rest > 0) {
                super.request(rest);
            }
        }
    }
}
