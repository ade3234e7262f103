package io.weir.server.routing;

import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins a call that came in to one that goes out. Each side is read only as fast as the other takes. */
final class RelayedCall<Q, A> {
    private static final Logger LOG = LoggerFactory.getLogger(RelayedCall.class);

    private final ServerCall<Q, A> caller;
    private final ClientCall<Q, A> owner;
    private final String ownerName;
    private final Runnable onUnavailable;
    private final AtomicBoolean awaitingOwner = new AtomicBoolean();
    private final AtomicBoolean awaitingCaller = new AtomicBoolean();

    RelayedCall(ServerCall<Q, A> caller, ClientCall<Q, A> owner, String ownerName, Runnable onUnavailable) {
        this.caller = caller;
        this.owner = owner;
        this.ownerName = ownerName;
        this.onUnavailable = onUnavailable;
    }

    ServerCall.Listener<Q> start(Metadata headers) {
        owner.start(new FromOwner(), headers);
        owner.request(1);
        caller.request(1);
        return new FromCaller();
    }

    private void resumeCaller() {
        boolean single = caller.getMethodDescriptor().getType().clientSendsOneMessage();
        if ((single || owner.isReady()) && awaitingOwner.compareAndSet(true, false)) {
            caller.request(1);
        }
    }

    private void resumeOwner() {
        if (caller.isReady() && awaitingCaller.compareAndSet(true, false)) {
            owner.request(1);
        }
    }

    private final class FromCaller extends ServerCall.Listener<Q> {
        @Override
        public void onMessage(Q request) {
            owner.sendMessage(request);
            awaitingOwner.set(true);
            resumeCaller();
        }

        @Override
        public void onHalfClose() {
            owner.halfClose();
        }

        @Override
        public void onCancel() {
            owner.cancel("the caller has gone", null);
            // A cancel does not reach a call whose connection has broken, so its unread responses would leak.
            owner.request(Integer.MAX_VALUE);
        }

        @Override
        public void onReady() {
            resumeOwner();
        }
    }

    private final class FromOwner extends ClientCall.Listener<A> {
        @Override
        public void onHeaders(Metadata headers) {
            caller.sendHeaders(new Metadata());
        }

        @Override
        public void onMessage(A response) {
            caller.sendMessage(response);
            awaitingCaller.set(true);
            if (caller.getMethodDescriptor().getType().serverSendsOneMessage()) {
                owner.request(1);
            } else {
                resumeOwner();
            }
        }

        @Override
        public void onReady() {
            resumeCaller();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            // A status with a cause, or one of these, comes from the connection and not from the service.
            boolean broken = status.getCause() != null
                    || String.valueOf(status.getDescription()).startsWith("Channel shutdownNow")
                    || status.getCode() == Status.Code.CANCELLED
                    || status.getCode() == Status.Code.INTERNAL;
            if (broken || status.getCode() == Status.Code.UNAVAILABLE) {
                onUnavailable.run();
            }
            if (broken) {
                LOG.info("Cannot reach {}: {}", ownerName, status);
            }
            caller.close(broken ? Status.UNAVAILABLE.withDescription("cannot reach " + ownerName) : status, trailers);
        }
    }
}
