package io.weir.server.http;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;

/** An HTTP answer. */
public record Reply(int status, String contentType, String body) {
    public static Reply json(int status, String json) {
        return new Reply(status, "application/json", json + "\n");
    }

    public static Reply error(int status, String message) {
        return json(
                status,
                JsonNodeFactory.instance.objectNode().put("error", message).toString());
    }
}
