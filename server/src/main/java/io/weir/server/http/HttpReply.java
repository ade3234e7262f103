package io.weir.server.http;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.connector.GrpcStatuses;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An HTTP answer. */
public record HttpReply(int status, String contentType, String body) {
    public static HttpReply json(int status, String json) {
        return new HttpReply(status, "application/json", json + "\n");
    }

    public static HttpReply error(int status, String message) {
        return json(
                status,
                JsonNodeFactory.instance.objectNode().put("error", message).toString());
    }

    public static HttpReply refusal(Status status, @Nullable Metadata trailers) {
        int code = switch (status.getCode()) {
            case INVALID_ARGUMENT -> 400;
            case UNAUTHENTICATED -> 401;
            case PERMISSION_DENIED -> 403;
            case NOT_FOUND -> 404;
            case FAILED_PRECONDITION -> 409;
            case RESOURCE_EXHAUSTED -> 413;
            default -> GrpcStatuses.isOverload(trailers) ? 429 : 503;
        };
        return error(
                code,
                Objects.requireNonNullElse(
                        status.getDescription(), status.getCode().name()));
    }
}
