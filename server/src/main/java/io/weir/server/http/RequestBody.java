package io.weir.server.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;
import org.jspecify.annotations.Nullable;

/** Reads a request's body as it comes, and only as fast as it is taken. No thread waits for it. */
final class RequestBody {
    private static final long MAX_DISCARDED_BYTES = 256 << 20;

    private final Request request;
    private @Nullable Taker taker;
    private boolean awaited;
    private boolean ended;

    RequestBody(Request request) {
        this.request = request;
    }

    /** In the place of any taker before. */
    synchronized void giveTo(Taker next) {
        taker = next;
        if (ended) {
            next.end(null);
        }
        resume();
    }

    /** Call when the taker has become ready. */
    synchronized void resume() {
        while (!ended && !awaited && taker != null && taker.isReady()) {
            Content.Chunk chunk = request.read();
            if (chunk == null) {
                taker.pause();
                awaited = true;
                request.demand(this::arrived);
            } else {
                take(chunk, taker);
            }
        }
    }

    private synchronized void arrived() {
        awaited = false;
        resume();
    }

    private void take(Content.Chunk chunk, Taker to) {
        ended = chunk.isLast() || Content.Chunk.isFailure(chunk);
        try {
            to.take(chunk.getByteBuffer());
        } finally {
            chunk.release();
        }
        if (ended && Objects.equals(to, taker)) {
            to.end(chunk.getFailure());
        }
    }

    /** The most that {@link #whole} could hold. */
    int mostBytes(int maxBytes) {
        return (int) (request.getLength() < 0 ? maxBytes : Math.min(request.getLength(), maxBytes));
    }

    /** Fails with a message for the user, if it is larger or breaks off. */
    CompletableFuture<byte[]> whole(int maxBytes) {
        CompletableFuture<byte[]> whole = new CompletableFuture<>();
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        giveTo(new Taker() {
            @Override
            public boolean isReady() {
                return !whole.isDone();
            }

            @Override
            public void take(ByteBuffer bytes) {
                all.writeBytes(BufferUtil.toArray(bytes));
                if (all.size() > maxBytes) {
                    whole.completeExceptionally(new IOException("is larger than " + maxBytes + " bytes"));
                }
            }

            @Override
            public void end(@Nullable Throwable failure) {
                if (failure != null) {
                    whole.completeExceptionally(new IOException("did not arrive whole"));
                }
                whole.complete(all.toByteArray());
            }
        });
        return whole;
    }

    /** Many clients send a whole body before they read. If the connection closed on them, they would see no answer. */
    void discardRest(Runnable then) {
        giveTo(new Taker() {
            private long left = MAX_DISCARDED_BYTES;

            @Override
            public boolean isReady() {
                return left >= 0;
            }

            @Override
            public void take(ByteBuffer bytes) {
                left -= bytes.remaining();
                if (left < 0) {
                    // The server closes a connection with bytes left unread.
                    then.run();
                }
            }

            @Override
            public void end(@Nullable Throwable failure) {
                if (left >= 0) {
                    then.run();
                }
            }
        });
    }

    /** It is called under the body's lock. */
    interface Taker {
        boolean isReady();

        /** The bytes are its own only during the call. */
        void take(ByteBuffer bytes);

        /** No more is at hand. */
        default void pause() {}

        void end(@Nullable Throwable failure);
    }
}
