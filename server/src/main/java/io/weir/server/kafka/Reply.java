package io.weir.server.kafka;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A request under way.
 *
 * @param taken completes once the connection's next request cannot pass it
 * @param response if this fails, the connection is closed
 * @param release is run once the response has been sent, or cannot be
 */
record Reply(CompletableFuture<?> taken, CompletableFuture<? extends ApiMessage> response, Runnable release) {
    static Reply of(ApiMessage response) {
        return later(completedFuture(response));
    }

    static Reply later(CompletableFuture<? extends ApiMessage> response) {
        return new Reply(response, response, () -> {});
    }
}
