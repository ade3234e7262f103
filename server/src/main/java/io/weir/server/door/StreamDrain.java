package io.weir.server.door;

import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Ends publishers' streams for a stop: each takes no more batches, gives the acks that are due, and is then told to retry. */
final class StreamDrain implements ServerInterceptor {
    private static final Set<String> METHODS = Set.of("Publish", "PublishRecord");
    private static final Status STOPPING = Status.UNAVAILABLE.withDescription("Weir is stopping");

    private final Set<DrainedCall<?, ?>> open = ConcurrentHashMap.newKeySet();
    private volatile boolean draining;

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        if (!METHODS.contains(call.getMethodDescriptor().getBareMethodName())) {
            return next.startCall(call, headers);
        }
        if (draining) {
            call.close(STOPPING, new Metadata());
            return new ServerCall.Listener<>() {};
        }
        DrainedCall<Q, A> drained = new DrainedCall<>(call, headers, next);
        open.add(drained);
        return drained;
    }

    /** Completes when the streams have ended. Ending one may block. */
    CompletableFuture<?> drain(Executor threads) {
        draining = true;
        List<DrainedCall<?, ?>> calls = List.copyOf(open);
        calls.forEach(call -> threads.execute(call.context.wrap(call::drain)));
        return CompletableFuture.allOf(calls.stream().map(call -> call.ended).toArray(CompletableFuture<?>[]::new));
    }

    /** To the service, a drain looks as if the publisher had half-closed. */
    private final class DrainedCall<Q, A> extends ServerCall.Listener<Q> {
        private final Context context = Context.current();
        private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
        private final ServerCall.Listener<Q> service;
        private volatile boolean cut;
        private boolean halfClosed;
        private volatile boolean begun;

        DrainedCall(ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
            service = next.startCall(
                    new ForwardingServerCall.SimpleForwardingServerCall<>(call) {
                        @Override
                        public void close(Status status, Metadata trailers) {
                            super.close(cut && (status.isOk() || !begun) ? STOPPING : status, trailers);
                        }
                    },
                    headers);
        }

        synchronized void drain() {
            cut = !halfClosed;
            onHalfClose();
        }

        @Override
        public synchronized void onMessage(Q request) {
            if (!halfClosed) {
                begun = true;
                service.onMessage(request);
            }
        }

        @Override
        public synchronized void onHalfClose() {
            if (!halfClosed) {
                halfClosed = true;
                service.onHalfClose();
            }
        }

        @Override
        public synchronized void onReady() {
            service.onReady();
        }

        @Override
        public void onCancel() {
            end(service::onCancel);
        }

        @Override
        public void onComplete() {
            end(service::onComplete);
        }

        private synchronized void end(Runnable tellService) {
            halfClosed = true;
            open.remove(this);
            tellService.run();
            ended.complete(true);
        }
    }
}
