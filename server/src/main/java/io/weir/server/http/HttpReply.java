package io.weir.server.http;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;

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
}
