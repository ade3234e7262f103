package io.weir.api;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Discards the unread responses of a call that is given up. Once a connection has broken, neither cancelling a call nor
 * shutting down its channel reaches it. gRPC then holds its responses, in Netty's pooled memory, until they are asked for.
 */
final class DrainingInterceptor implements ClientInterceptor {
    private final Set<DrainingCall<?, ?>> open = ConcurrentHashMap.newKeySet();

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        return new DrainingCall<>(next.newCall(method, options));
    }

    /** For a channel that is about to be shut down. */
    void drainAll() {
        open.forEach(DrainingCall::drain);
    }

    private final class DrainingCall<Q, A> extends SimpleForwardingClientCall<Q, A> {
        private volatile boolean draining;
        private volatile boolean closed;

        DrainingCall(ClientCall<Q, A> call) {
            super(call);
        }

        @Override
        public void start(Listener<A> listener, Metadata headers) {
            super.start(new Responses(listener), headers);
            // Only a call that has started can be asked for responses, and by now it may have ended too.
            open.add(this);
            if (closed) {
                open.remove(this);
            }
        }

        @Override
        public void cancel(@Nullable String message, @Nullable Throwable cause) {
            super.cancel(message, cause);
            drain();
        }

        void drain() {
            if (open.remove(this)) {
                draining = true;
                request(Integer.MAX_VALUE);
            }
        }

        private final class Responses extends SimpleForwardingClientCallListener<A> {
            private boolean discarded;

            Responses(Listener<A> listener) {
                super(listener);
            }

            @Override
            public void onMessage(A response) {
                if (draining) {
                    discarded = true;
                } else {
                    super.onMessage(response);
                }
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                closed = true;
                open.remove(DrainingCall.this);
                boolean cutShort = discarded && status.isOk();
                super.onClose(cutShort ? Status.CANCELLED.withDescription("the call was given up") : status, trailers);
            }
        }
    }
}
