package io.weir.connector;

import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.owner.RefusedException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one place where a failure becomes a gRPC status. */
public final class GrpcStatuses {
    /** Marks an UNAVAILABLE that is only overload, which HTTP tells apart. */
    private static final Metadata.Key<String> OVERLOADED =
            Metadata.Key.of("weir-overloaded", Metadata.ASCII_STRING_MARSHALLER);

    private GrpcStatuses() {}

    /** For any failure, also one that a future has wrapped. The caller says what becomes of an unchecked one. */
    public static Status of(Throwable failure, Function<Throwable, Status> unchecked) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof ExecutionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof StatusRuntimeException refusal) {
            return refusal.getStatus();
        }
        if (cause instanceof CorruptLakeException) {
            return Status.DATA_LOSS.withDescription(cause.getMessage());
        }
        if (cause instanceof RuntimeException || cause instanceof Error) {
            return unchecked.apply(cause);
        }
        return of(RefusedException.of(cause));
    }

    public static Status of(RefusedException refusal) {
        Status status = switch (refusal.reason()) {
            case UNAVAILABLE, OVERLOADED -> Status.UNAVAILABLE;
            case CONFLICT -> Status.FAILED_PRECONDITION;
            case TOO_LARGE -> Status.RESOURCE_EXHAUSTED;
            case INVALID -> Status.INVALID_ARGUMENT;
            case NOT_FOUND -> Status.NOT_FOUND;
            case DAMAGED -> Status.DATA_LOSS;
        };
        return status.withDescription(refusal.getMessage());
    }

    public static Metadata trailers(RefusedException refusal) {
        Metadata trailers = new Metadata();
        if (refusal.reason() == RefusedException.Reason.OVERLOADED) {
            trailers.put(OVERLOADED, "true");
        }
        return trailers;
    }

    public static boolean isOverload(@Nullable Metadata trailers) {
        return trailers != null && trailers.containsKey(OVERLOADED);
    }

    public static StatusException exception(RefusedException refusal) {
        return of(refusal).asException(trailers(refusal));
    }
}
