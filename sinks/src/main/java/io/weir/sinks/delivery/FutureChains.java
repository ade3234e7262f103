package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.error.FailureText;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins futures and gRPC's statuses. */
final class FutureChains {
    private static final Logger LOG = LoggerFactory.getLogger(FutureChains.class);

    private FutureChains() {}

    /** Ends a chain of futures. The action gets the failure, or null. */
    @SuppressWarnings("FutureReturnValueIgnored") // The last stage only logs.
    static void always(CompletableFuture<?> future, Consumer<@Nullable Throwable> action) {
        future.handle((value, failure) -> {
            try {
                action.accept(failure);
            } catch (RuntimeException e) {
                LOG.error("A step of delivery failed", e);
            }
            return true;
        });
    }

    /** What to tell a subscriber of a failure. */
    static Status status(Throwable failure) {
        return GrpcStatuses.of(failure, unchecked -> {
            if (unchecked instanceof IllegalArgumentException) {
                return Status.INVALID_ARGUMENT.withDescription(FailureText.of(unchecked));
            }
            LOG.error("Delivery failed", unchecked);
            return Status.UNAVAILABLE.withDescription(FailureText.of(unchecked));
        });
    }
}
