package io.weir.server.http;

import io.weir.lake.owner.RefusedException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Blocker;

/** Reads a request's body. Unlike Jetty's stream, it can be left halfway without failing the request. */
final class RequestBody {
    private static final long MAX_DISCARDED_BYTES = 256 << 20;

    private RequestBody() {}

    static void read(Request request, Chunks chunks) throws IOException, RefusedException {
        while (true) {
            Content.Chunk chunk = request.read();
            if (chunk == null) {
                try (Blocker.Runnable arrival = Blocker.runnable()) {
                    request.demand(arrival);
                    arrival.block();
                }
                continue;
            }
            try {
                if (Content.Chunk.isFailure(chunk)) {
                    throw new IOException(chunk.getFailure());
                }
                chunks.take(chunk.getByteBuffer());
                if (chunk.isLast()) {
                    return;
                }
            } finally {
                chunk.release();
            }
        }
    }

    /** Many clients send a whole body before they read. If the connection closed on them, they would see no answer. */
    static void discardRest(Request request) {
        AtomicLong discarded = new AtomicLong();
        try {
            read(request, chunk -> {
                if (discarded.addAndGet(chunk.remaining()) > MAX_DISCARDED_BYTES) {
                    throw new EOFException();
                }
            });
        } catch (IOException | RefusedException end) {
            // The answer is sent, and the server closes a connection with bytes left unread.
        }
    }

    interface Chunks {
        void take(ByteBuffer chunk) throws IOException, RefusedException;
    }
}
