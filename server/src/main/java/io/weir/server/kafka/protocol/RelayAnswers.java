package io.weir.server.kafka.protocol;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.owner.RefusedException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a relayed call with what a future gives. */
public final class RelayAnswers {
    private static final Logger LOG = LoggerFactory.getLogger(RelayAnswers.class);

    private RelayAnswers() {}

    /** Call it before the service's method returns. */
    public static <A> void send(StreamObserver<A> observer, Supplier<CompletableFuture<A>> last) {
        // With a handler, sending to a caller that has gone is no error.
        ((ServerCallStreamObserver<A>) observer).setOnCancelHandler(() -> {});
        var unused = CompletableFuture.completedFuture(last)
                .thenCompose(Supplier::get)
                .whenComplete((response, failure) -> {
                    if (failure == null) {
                        observer.onNext(response);
                        observer.onCompleted();
                    } else {
                        Status status = GrpcStatuses.of(failure, bug -> {
                            LOG.error("A request of a Kafka client failed", bug);
                            return Status.UNAVAILABLE.withDescription("unexpected error: " + bug);
                        });
                        observer.onError(status.asException(GrpcStatuses.trailers(RefusedException.of(failure))));
                    }
                });
    }
}
