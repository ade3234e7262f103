package io.weir.api;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A publisher's one thread. It keeps a stream open while there is work, and starts each from the oldest batch. */
final class BatchSender implements Runnable {
    private static final MethodDescriptor<ByteString, PublishResponse> PUBLISH =
            PublisherServiceGrpc.getPublishMethod().toBuilder(
                            new ByteStringMarshaller(),
                            PublisherServiceGrpc.getPublishMethod().getResponseMarshaller())
                    .build();

    /** The listener only wakes the sender, which is not worth waking another thread for. */
    private static final CallOptions ON_NETWORK_THREAD = CallOptions.DEFAULT.withExecutor(Runnable::run);

    /** A batch fills while the one before is on its way, but no longer than this, or a slow store would cost two round trips. */
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final WeirClient client;
    private final OpenPublish open;
    private final Retries retries;
    private final PublishBuffer buffer;
    private final CompletableFuture<PublishOpened> firstTerms = new CompletableFuture<>();
    private final Semaphore wakeUps = new Semaphore(0);

    private volatile boolean stopping;
    private @Nullable Connection connection;

    BatchSender(WeirClient client, OpenPublish open, Retries retries, long bufferBytes) {
        this.client = client;
        this.open = open;
        this.retries = retries;
        this.buffer = new PublishBuffer(bufferBytes, wakeUps::release);
    }

    PublishBuffer buffer() {
        return buffer;
    }

    PublishOpened awaitOpened() throws WeirException {
        try {
            return firstTerms.get();
        } catch (ExecutionException e) {
            throw ((WeirException) requireNonNull(e.getCause())).again();
        } catch (InterruptedException e) {
            stop();
            throw WeirException.interrupted(e);
        }
    }

    void stop() {
        stopping = true;
        wakeUps.release();
    }

    @Override
    public void run() {
        try {
            while (!stopping) {
                step();
            }
            if (hasWork()) {
                throw new WeirException(Status.Code.CANCELLED, "the publisher was stopped before its last ack", null);
            }
            if (connection != null) {
                connection.call.halfClose();
            }
        } catch (WeirException e) {
            fail(e);
        } catch (InterruptedException e) {
            fail(WeirException.interrupted(e));
        } catch (RuntimeException | Error e) {
            fail(new WeirException(Status.Code.INTERNAL, "the publisher or one of its listeners failed: " + e, e));
        }
    }

    private boolean hasWork() {
        return !firstTerms.isDone() || !buffer.isEmpty();
    }

    private void step() throws WeirException, InterruptedException {
        wakeUps.drainPermits();
        if (connection != null && !connection.receive()) {
            connection = null;
        }
        if (stopping) {
            return;
        }
        if (!hasWork()) {
            wakeUps.acquire();
            retries.restartClock();
            return;
        }
        long waitNanos = retries.nanosLeft();
        if (connection != null) {
            waitNanos = Math.min(waitNanos, connection.send());
        } else if (retries.nanosUntilNextTry() <= 0) {
            connection = new Connection();
        } else {
            waitNanos = Math.min(waitNanos, retries.nanosUntilNextTry());
        }
        wakeUps.tryAcquire(waitNanos, TimeUnit.NANOSECONDS);
    }

    private void fail(WeirException cause) {
        if (connection != null) {
            connection.call.cancel("the publisher gave up", null);
        }
        buffer.fail(cause).forEach(batch -> batch.fail(cause));
        firstTerms.completeExceptionally(cause);
    }

    private record Ending(Status status, Metadata trailers) {}

    /** One stream. gRPC's threads only leave what arrives in it, which the window bounds. */
    private final class Connection extends ClientCall.Listener<PublishResponse> {
        private final ClientCall<ByteString, PublishResponse> call;
        private final Queue<PublishResponse> responses = new ConcurrentLinkedQueue<>();
        private volatile @Nullable Ending ending;
        private volatile boolean reached;
        private int window;
        private int inFlight;
        private long sentAt;

        Connection() {
            client.reconnectNow();
            call = client.channel().newCall(PUBLISH, ON_NETWORK_THREAD);
            call.start(this, new Metadata());
            call.request(1);
            call.sendMessage(PublishRequest.newBuilder().setOpen(open).build().toByteString());
        }

        @Override
        public void onReady() {
            if (!reached) {
                reached = true;
                wakeUps.release();
            }
        }

        @Override
        public void onMessage(PublishResponse response) {
            responses.add(response);
            wakeUps.release();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            ending = new Ending(
                    status.isOk() ? Status.UNAVAILABLE.withDescription("the server ended the stream") : status,
                    trailers);
            wakeUps.release();
        }

        /** Returns in how many nanoseconds to call again, unless something happens before. */
        long send() {
            while (inFlight < window) {
                // Half the window is left for full batches.
                long linger = inFlight == 0
                        ? 0
                        : inFlight < window / 2 ? LINGER_NANOS - (System.nanoTime() - sentAt) : Long.MAX_VALUE;
                Optional<PendingBatch> batch = buffer.next(inFlight, linger <= 0);
                if (batch.isEmpty()) {
                    return linger > 0 ? linger : Long.MAX_VALUE;
                }
                call.sendMessage(batch.get().request());
                call.request(1);
                inFlight++;
                sentAt = System.nanoTime();
            }
            return Long.MAX_VALUE;
        }

        /** Deals with what has arrived, and returns whether the stream is still open. */
        boolean receive() throws WeirException {
            Ending end = ending;
            if (reached) {
                retries.connected();
            }
            for (PublishResponse response = responses.poll(); response != null; response = responses.poll()) {
                if (response.hasOpened() && window == 0) {
                    opened(response.getOpened());
                } else if (response.hasAck() && inFlight > 0) {
                    buffer.oldest().report(response.getAck());
                    retries.succeeded();
                    buffer.removeOldest();
                    inFlight--;
                } else {
                    throw new WeirException(Status.Code.INTERNAL, "the server answered out of turn", null);
                }
            }
            if (end != null && hasWork()) {
                retries.failed(end.status(), end.trailers());
            }
            return end == null;
        }

        private void opened(PublishOpened terms) {
            window = Math.max(1, terms.getWindow());
            // Only an ack ends an outage: a server that is out of space opens streams and refuses their batches.
            if (!firstTerms.isDone()) {
                retries.succeeded();
                buffer.start(terms);
                firstTerms.complete(terms);
            }
        }
    }
}
