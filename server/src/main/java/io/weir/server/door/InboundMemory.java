package io.weir.server.door;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.owner.RefusedException;
import io.weir.sources.publish.PublishContext;

/**
 * Bounds what all calls hold of messages that are arriving, or have arrived and are not yet dealt with. gRPC gathers a
 * whole message before a service sees it, and cannot be slowed in the middle of one, so a call that finds no room ends.
 */
final class InboundMemory extends ServerStreamTracer.Factory implements ServerInterceptor {
    /** So that a flood of large messages refuses no small one. The number of calls bounds these. */
    private static final int UNCHARGED_BYTES = 16 << 10;

    private static final Context.Key<Inbound> OF_CALL = Context.key("weir-inbound");

    private final MemoryPool pool;

    InboundMemory(long bytes) {
        this.pool = new MemoryPool(bytes);
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Inbound();
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Inbound inbound = requireNonNull(OF_CALL.get());
        return next.startCall(
                new ForwardingServerCall.SimpleForwardingServerCall<>(call) {
                    @Override
                    public void request(int count) {
                        inbound.release();
                        super.request(count);
                    }
                },
                headers);
    }

    private final class Inbound extends ServerStreamTracer {
        private final MemoryPool.Charge charge = pool.charge();
        private long wireBytes;
        private long plainBytes;
        private boolean closed;

        @Override
        public Context filterContext(Context context) {
            return context.withValue(OF_CALL, this);
        }

        @Override
        public synchronized void inboundWireSize(long bytes) {
            wireBytes += bytes;
            raise();
        }

        @Override
        public synchronized void inboundUncompressedSize(long bytes) {
            plainBytes += bytes;
            raise();
        }

        /** gRPC ends the call with this status, as it does for a message that is too large. */
        private void raise() {
            long bytes = Math.max(wireBytes, plainBytes);
            if (!closed && bytes > UNCHARGED_BYTES && !charge.tryRaiseTo(bytes)) {
                release();
                RefusedException overload = PublishContext.overloaded();
                throw GrpcStatuses.of(overload).asRuntimeException(GrpcStatuses.trailers(overload));
            }
        }

        synchronized void release() {
            wireBytes = 0;
            plainBytes = 0;
            charge.close();
        }

        @Override
        public synchronized void streamClosed(Status status) {
            closed = true;
            release();
        }
    }
}
