package io.weir.api;

import static java.util.Objects.requireNonNull;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.DeliveryBatch;
import io.weir.api.v1.Lost;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.SubscribeAck;
import io.weir.api.v1.SubscribeNack;
import io.weir.api.v1.SubscribeOpened;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads a topic in batches on the caller's thread, and reconnects by itself. {@link Subscriber} is the easier way,
 * unless messages are best handled in bulk. Only {@link #wake} may be called from another thread.
 */
public final class Subscription implements AutoCloseable {
    private static final long LEAVE_TIMEOUT_SECONDS = 30;

    private final WeirClient client;
    private final OpenSubscribe open;
    private final Retries retries;
    private final Consumer<Lost> onLoss;

    /** The stream is asked for one response at a time, so this stays short. */
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

    private final AtomicBoolean waking = new AtomicBoolean();
    private Consumer<LongPredicate> onRecall = ids -> {};
    private SubscribeOpened terms = SubscribeOpened.getDefaultInstance();
    private @Nullable ClientCall<SubscribeRequest, SubscribeResponse> call;
    private @Nullable ResumeOffsets resumeOffsets;
    private @Nullable WeirException failure;
    private boolean opened;

    // Each stream numbers its deliveries from 1. The caller's numbers go on, so that a late answer hits no other.
    private long idsBeforeStream;
    private long lastId;

    private Subscription(WeirClient client, OpenSubscribe open, Retries retries, Consumer<Lost> onLoss) {
        this.client = client;
        this.open = open;
        this.retries = retries;
        this.onLoss = onLoss;
    }

    static Subscription open(WeirClient client, OpenSubscribe open, Retries retries, Consumer<Lost> onLoss)
            throws WeirException {
        Subscription subscription = new Subscription(client, open, retries, onLoss);
        while (!subscription.opened) {
            subscription.step(Long.MAX_VALUE);
        }
        return subscription;
    }

    /** What the server said when the stream was last opened. */
    public SubscribeOpened terms() {
        return terms;
    }

    /** The next deliveries, or none once the time is up or {@link #wake} was called. Answer each of them. */
    public List<Delivery> poll(Duration timeout) throws WeirException {
        long started = System.nanoTime();
        long nanos = TimeUnit.NANOSECONDS.convert(timeout);
        List<Delivery> deliveries;
        do {
            deliveries = step(nanos - (System.nanoTime() - started));
        } while (deliveries.isEmpty() && !waking.getAndSet(false) && System.nanoTime() - started < nanos);
        return deliveries;
    }

    /** Makes the poll that is under way, or else the next one that would wait, return at once. */
    public void wake() {
        if (!waking.getAndSet(true)) {
            events.add(new Event.Wake());
        }
    }

    public void ack(List<Delivery> finished) {
        SubscribeAck.Builder ack = SubscribeAck.newBuilder();
        for (Delivery delivery : finished) {
            if (resumeOffsets != null) {
                resumeOffsets.finish(delivery);
            }
            if (delivery.getId() > idsBeforeStream) {
                ack.addIds(delivery.getId() - idsBeforeStream);
            }
        }
        if (ack.getIdsCount() > 0) {
            send(SubscribeRequest.newBuilder().setAck(ack));
        }
    }

    /** Asks for a message again after a delay. To keep its key's order, let the later ones that you hold wait for it. */
    public void nack(Delivery failed, Duration delay, String reason) {
        if (failed.getId() > idsBeforeStream) {
            send(SubscribeRequest.newBuilder()
                    .setNack(SubscribeNack.newBuilder()
                            .setId(failed.getId() - idsBeforeStream)
                            .setDelayMillis(TimeUnit.MILLISECONDS.convert(delay))
                            .setReason(reason)));
        }
    }

    /** The listener is given a test for the ids that are no longer this subscriber's. */
    void onRecall(Consumer<LongPredicate> listener) {
        onRecall = listener;
    }

    private void send(SubscribeRequest.Builder request) {
        if (call != null) {
            call.sendMessage(request.build());
        }
    }

    /** Waits for one event at most, and deals with it. */
    private List<Delivery> step(long nanos) throws WeirException {
        if (failure != null) {
            throw failure.again();
        }
        try {
            if (call == null && retries.nanosUntilNextTry() <= 0) {
                connect();
            }
            long wait = opened ? nanos : Math.min(nanos, retries.nanosLeft());
            Event event = events.poll(
                    call == null ? Math.min(wait, retries.nanosUntilNextTry()) : wait, TimeUnit.NANOSECONDS);
            if (event instanceof Event.Response response) {
                requireNonNull(call).request(1);
                return received(response.response());
            }
            if (event instanceof Event.End end) {
                ended(end);
            } else if (event instanceof Event.Reached) {
                // Opening may have to start a topic or search its history, which the connect timeout is not for.
                retries.connected();
            }
            return List.of();
        } catch (InterruptedException e) {
            throw abandon(WeirException.interrupted(e));
        } catch (WeirException e) {
            throw abandon(e);
        }
    }

    private void connect() {
        client.reconnectNow();
        call = client.channel().newCall(SubscriberServiceGrpc.getSubscribeMethod(), CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    private boolean reached;

                    @Override
                    public void onReady() {
                        if (!reached) {
                            reached = true;
                            events.add(new Event.Reached());
                        }
                    }

                    @Override
                    public void onMessage(SubscribeResponse response) {
                        events.add(new Event.Response(response));
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        events.add(new Event.End(status, trailers));
                    }
                },
                new Metadata());
        call.request(1);
        OpenSubscribe.Builder request = open.toBuilder();
        if (resumeOffsets != null) {
            request.setStart(resumeOffsets.start());
        }
        if (terms.getPositionsCount() > 0) {
            request.setGeneration(terms.getGeneration());
        }
        send(SubscribeRequest.newBuilder().setOpen(request));
    }

    private List<Delivery> received(SubscribeResponse response) {
        if (response.hasOpened()) {
            terms = response.getOpened();
            opened = true;
            if (resumeOffsets == null && open.getGroup().isEmpty()) {
                resumeOffsets = new ResumeOffsets(terms.getPositionsList());
            }
            retries.succeeded();
        } else if (response.hasRecalled()) {
            Set<Long> ids = Set.copyOf(response.getRecalled().getIdsList());
            onRecall.accept(id -> ids.contains(id - idsBeforeStream));
        } else if (response.hasLost()) {
            if (resumeOffsets != null) {
                resumeOffsets.skip(response.getLost());
            }
            onLoss.accept(response.getLost());
        }
        return unfinished(response.getBatch());
    }

    private List<Delivery> unfinished(DeliveryBatch batch) {
        List<Delivery> unfinished = new ArrayList<>(batch.getDeliveriesCount());
        List<Delivery> repeated = new ArrayList<>();
        for (Delivery sent : batch.getDeliveriesList()) {
            lastId = idsBeforeStream + sent.getId();
            Delivery delivery =
                    idsBeforeStream == 0 ? sent : sent.toBuilder().setId(lastId).build();
            (resumeOffsets == null || resumeOffsets.receive(delivery) ? unfinished : repeated).add(delivery);
        }
        ack(repeated);
        return unfinished;
    }

    private void ended(Event.End end) throws WeirException {
        call = null;
        if (opened) {
            opened = false;
            idsBeforeStream = lastId;
            onRecall.accept(id -> true);
            retries.restartClock();
        }
        retries.failed(
                end.status().isOk() ? Status.UNAVAILABLE.withDescription("the server ended the stream") : end.status(),
                end.trailers());
    }

    private WeirException abandon(WeirException cause) {
        failure = cause;
        opened = false;
        if (call != null) {
            call.cancel(cause.getMessage(), null);
            call = null;
        }
        return cause;
    }

    /**
     * Leaves. What was not answered goes to the group's other members.
     *
     * @throws WeirException if the server did not confirm that it saved the group's position
     */
    @Override
    public void close() throws WeirException {
        try {
            if (call != null && opened && resumeOffsets == null) {
                call.halfClose();
                call.request(Integer.MAX_VALUE);
                Status status = awaitEnd();
                if (!status.isOk()) {
                    throw new WeirException(
                            status.getCode(),
                            "the group's position may not be saved, so the last messages may come again: "
                                    + status.getDescription(),
                            status.getCause());
                }
            }
        } catch (InterruptedException e) {
            throw WeirException.interrupted(e);
        } finally {
            abandon(new WeirException(Status.Code.CANCELLED, "the subscription is closed", null));
        }
    }

    private Status awaitEnd() throws InterruptedException {
        while (true) {
            Event event = events.poll(LEAVE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            if (event == null) {
                return Status.DEADLINE_EXCEEDED.withDescription("no answer from " + client.address());
            }
            if (event instanceof Event.End end) {
                return end.status();
            }
            if (event instanceof Event.Response response && response.response().hasLost()) {
                // The group has moved past these, so nobody will be told again.
                onLoss.accept(response.response().getLost());
            }
        }
    }

    private sealed interface Event {
        record Response(SubscribeResponse response) implements Event {}

        record End(Status status, Metadata trailers) implements Event {}

        record Reached() implements Event {}

        record Wake() implements Event {}
    }
}
