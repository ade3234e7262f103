package io.weir.sources.publish;

import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.relay.RelayServiceGrpc;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.Receipt;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Publishes an HTTP request's body at its topic's owner, as one batch: its good messages are stored together. */
final class BodyPublisher extends RelayServiceGrpc.RelayServiceImplBase {
    private static final Duration MEMORY_TIMEOUT = Duration.ofSeconds(30);
    private static final long SPOOL_BYTES = 4L << 30;

    private static final int HEAP_PER_REQUEST = 4 << 10;

    private final PublishContext publishing;
    private final MemoryPool disk = new MemoryPool(SPOOL_BYTES);

    BodyPublisher(PublishContext publishing) {
        this.publishing = publishing;
    }

    @Override
    public StreamObserver<PublishBodyRequest> publishBody(StreamObserver<PublishBodyResponse> response) {
        return new Upload(response, this::publish);
    }

    /** The service for a topic that does not exist. It makes the topic only for a body that has something to store, and then sends that on. */
    RelayServiceGrpc.RelayServiceImplBase forNewTopics(TopicMaker maker, Channel asCaller) {
        return new RelayServiceGrpc.RelayServiceImplBase() {
            @Override
            public StreamObserver<PublishBodyRequest> publishBody(StreamObserver<PublishBodyResponse> response) {
                Executor inContext = Context.current().fixedContextExecutor(publishing.lookups());
                return new Upload(
                        response,
                        (request, body, gone) -> refusalOfNewTopic(request, body, gone)
                                .thenComposeAsync(
                                        refusal -> refusal.map(CompletableFuture::completedFuture)
                                                .orElseGet(() -> makeAndForward(maker, asCaller, request, body)),
                                        inContext));
            }
        };
    }

    private CompletableFuture<PublishBodyResponse> publish(
            PublishBodyRequest request, BodySpool body, BooleanSupplier gone) {
        return withMemory(body, gone, (charge, bytes) -> {
            TopicOwner owner = publishing.owner(request.getTopic());
            BodyReader reader = new BodyReader(publishing, request, owner);
            PublishBatchBuilder batchBuilder = reader.read(body, charge, bytes);
            body.close();
            String key = request.getIdempotencyKey();
            try {
                return batchBuilder
                        .append(owner, !key.isEmpty() && batchBuilder.count() > 0 ? Receipt.REQUEST + key : null, 0)
                        .thenApply(reader::answer);
            } catch (RefusedException e) {
                throw e.reason() == RefusedException.Reason.CONFLICT
                        ? new RefusedException(e.reason(), "this Idempotency-Key was used before with another body")
                        : e;
            }
        });
    }

    private CompletableFuture<Optional<PublishBodyResponse>> refusalOfNewTopic(
            PublishBodyRequest request, BodySpool body, BooleanSupplier gone) {
        return withMemory(body, gone, (charge, bytes) -> {
            BodyReader reader = new BodyReader(publishing, request, null);
            return CompletableFuture.completedFuture(
                    reader.read(body, charge, bytes).allRejected().map(reader::answer));
        });
    }

    private static CompletableFuture<PublishBodyResponse> makeAndForward(
            TopicMaker maker, Channel asCaller, PublishBodyRequest request, BodySpool body) {
        try {
            maker.make(request.getTopic());
            return BodyForwarder.send(asCaller, request, body.open());
        } catch (RefusedException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private <T> CompletableFuture<T> withMemory(
            BodySpool body, BooleanSupplier gone, RequestRunner.Attempt<T> attempt) {
        return publishing
                .runner()
                .run(
                        (long) BodyReader.HEAP_PER_BYTE * body.size() + HEAP_PER_REQUEST,
                        MEMORY_TIMEOUT,
                        (charge, bytes) -> {
                            if (gone.getAsBoolean()) {
                                throw new RefusedException(RefusedException.Reason.UNAVAILABLE, "the caller has gone");
                            }
                            return attempt.run(charge, bytes);
                        })
                .thenCompose(RequestRunner.Taken::answer);
    }

    /** Answers a request whose body has arrived. */
    private interface Handler {
        CompletableFuture<PublishBodyResponse> answer(
                PublishBodyRequest request, BodySpool body, BooleanSupplier callerHasGone);
    }

    /** One call. Nothing of its body is read as messages until all of it is here. */
    private final class Upload implements StreamObserver<PublishBodyRequest> {
        private final ServerCallStreamObserver<PublishBodyResponse> response;
        private final BodySpool body = new BodySpool(publishing.lake().memory().uploads(), disk);
        private final Handler handler;
        private @Nullable PublishBodyRequest head;
        private boolean refused;

        Upload(StreamObserver<PublishBodyResponse> response, Handler handler) {
            this.response = (ServerCallStreamObserver<PublishBodyResponse>) response;
            this.handler = handler;
            // With a handler, answering a caller that has gone is no error.
            this.response.setOnCancelHandler(() -> {});
        }

        @Override
        public void onNext(PublishBodyRequest request) {
            if (refused) {
                return;
            }
            head = head == null ? request.toBuilder().clearBody().build() : head;
            try {
                if (body.size() + (long) request.getBody().size()
                        > publishing.limits().requestBytes()) {
                    throw publishing.requestTooLarge();
                }
                body.add(request.getBody());
            } catch (IOException | RefusedException e) {
                refused = true;
                body.close();
                response.onError(GrpcStatuses.exception(RefusedException.of(e)));
            }
        }

        @Override
        public void onError(Throwable cancelled) {
            body.close();
        }

        @Override
        public void onCompleted() {
            if (refused) {
                return;
            }
            PublishBodyRequest request = Objects.requireNonNullElse(head, PublishBodyRequest.getDefaultInstance());
            var unused = handler.answer(request, body, response::isCancelled).whenComplete((answer, failure) -> {
                body.close();
                if (failure == null) {
                    response.onNext(answer);
                    response.onCompleted();
                } else {
                    response.onError(
                            failure.getCause() instanceof StatusRuntimeException ofOwner
                                    ? ofOwner
                                    : GrpcStatuses.exception(RefusedException.of(failure)));
                }
            });
        }
    }
}
