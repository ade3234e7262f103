package io.weir.sinks.delivery;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.owner.RefusedException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins blocking work, futures and gRPC's statuses. */
final class FutureChains {
    private static final Logger LOG = LoggerFactory.getLogger(FutureChains.class);

    private FutureChains() {}

    static <T> CompletableFuture<T> call(Executor executor, Blocking<T> work) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return work.call();
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                },
                executor);
    }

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
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof ExecutionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof StatusRuntimeException refusal) {
            return refusal.getStatus();
        }
        Status status = Status.UNAVAILABLE;
        if (cause instanceof CorruptLakeException) {
            status = Status.DATA_LOSS;
        } else if (cause instanceof IllegalArgumentException) {
            status = Status.INVALID_ARGUMENT;
        } else if (cause instanceof RefusedException refused) {
            status = switch (refused.reason()) {
                case UNAVAILABLE, OVERLOADED -> Status.UNAVAILABLE;
                case CONFLICT -> Status.FAILED_PRECONDITION;
                case TOO_LARGE -> Status.RESOURCE_EXHAUSTED;
                case INVALID -> Status.INVALID_ARGUMENT;
                case NOT_FOUND -> Status.NOT_FOUND;
            };
        } else if (cause instanceof RuntimeException || cause instanceof Error) {
            LOG.error("Delivery failed", cause);
        }
        return status.withDescription(FailureText.of(cause));
    }

    interface Blocking<T> {
        T call() throws IOException;
    }
}
