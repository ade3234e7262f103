package io.weir.server.kafka;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.weir.connector.GrpcStatuses;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A call that a connection makes through the router, as futures. The first response of a stream only says that it is taken. */
final class RelayCall<A> implements StreamObserver<A> {
    final CompletableFuture<Boolean> taken = new CompletableFuture<>();
    final CompletableFuture<A> last = new CompletableFuture<>();
    private @Nullable A latest;

    private RelayCall() {}

    static <Q, A> RelayCall<A> start(Context context, BiConsumer<Q, StreamObserver<A>> method, Q request) {
        RelayCall<A> call = new RelayCall<>();
        context.run(() -> method.accept(request, call));
        return call;
    }

    @Override
    public void onNext(A response) {
        latest = response;
        taken.complete(true);
    }

    @Override
    public void onError(Throwable failure) {
        last.completeExceptionally(failure);
        taken.complete(false);
    }

    @Override
    public void onCompleted() {
        last.complete(requireNonNull(latest));
    }

    /** Kafka's word for why a call about a topic failed. */
    static Errors error(Throwable failure, Errors ifUnavailable) {
        return switch (Status.fromThrowable(failure).getCode()) {
            case NOT_FOUND, INVALID_ARGUMENT -> Errors.UNKNOWN_TOPIC_OR_PARTITION;
            case PERMISSION_DENIED, UNAUTHENTICATED -> Errors.TOPIC_AUTHORIZATION_FAILED;
            case DATA_LOSS -> Errors.KAFKA_STORAGE_ERROR;
            default ->
                GrpcStatuses.isOverload(Status.trailersFromThrowable(failure))
                        ? Errors.KAFKA_STORAGE_ERROR
                        : ifUnavailable;
        };
    }

    static String cause(Throwable failure) {
        return String.valueOf(Status.fromThrowable(failure).getDescription());
    }
}
