package io.weir.server.auth;

import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;

/** A stream that another thread can end, when its token's rights change. To the service, the caller has then gone. */
final class RevocableCall<Q, A> extends ForwardingServerCall.SimpleForwardingServerCall<Q, A> {
    private boolean closed;
    private volatile boolean revoked;

    RevocableCall(ServerCall<Q, A> call) {
        super(call);
    }

    /** The client calls again, and is judged by the rights that it has then. */
    synchronized void revoke() {
        if (!closed) {
            close(Status.UNAVAILABLE.withDescription("the token's rights have changed"), new Metadata());
            revoked = true;
        }
    }

    @Override
    public synchronized void sendHeaders(Metadata headers) {
        if (!revoked) {
            super.sendHeaders(headers);
        }
    }

    @Override
    public synchronized void sendMessage(A message) {
        if (!revoked) {
            super.sendMessage(message);
        }
    }

    @Override
    public synchronized void close(Status status, Metadata trailers) {
        closed = true;
        if (!revoked) {
            super.close(status, trailers);
        }
    }

    private synchronized boolean wasRevoked() {
        return revoked;
    }

    ServerCall.Listener<Q> listenWith(ServerCall.Listener<Q> service) {
        return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(service) {
            @Override
            public void onMessage(Q request) {
                if (!revoked) {
                    super.onMessage(request);
                }
            }

            @Override
            public void onComplete() {
                if (wasRevoked()) {
                    super.onCancel();
                } else {
                    super.onComplete();
                }
            }
        };
    }
}
