package io.weir.connector;

import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.lake.owner.RefusedException;
import org.jspecify.annotations.Nullable;

/** Refusals as gRPC statuses. */
public final class GrpcStatuses {
    /** Marks an UNAVAILABLE that is only overload, which HTTP tells apart. */
    private static final Metadata.Key<String> OVERLOADED =
            Metadata.Key.of("weir-overloaded", Metadata.ASCII_STRING_MARSHALLER);

    private GrpcStatuses() {}

    public static Status of(RefusedException refusal) {
        Status status = switch (refusal.reason()) {
            case UNAVAILABLE, OVERLOADED -> Status.UNAVAILABLE;
            case CONFLICT -> Status.FAILED_PRECONDITION;
            case TOO_LARGE -> Status.RESOURCE_EXHAUSTED;
            case INVALID -> Status.INVALID_ARGUMENT;
            case NOT_FOUND -> Status.NOT_FOUND;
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
}
