package io.weir.api;

import io.grpc.Status;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.GroupPolicy;
import io.weir.api.v1.Lost;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.Start;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs a handler for each message of a topic: many keys at once, and each key's messages one after another. A message
 * is acknowledged when its handler returns. If the handler throws, the message comes again after a pause, and its key
 * waits for it. The subscriber reconnects by itself, and its threads keep the JVM alive until it is closed.
 */
public final class Subscriber implements AutoCloseable {
    private static final Logger LOG = System.getLogger(Subscriber.class.getName());
    private static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);
    private static final Duration STOP_GRACE = Duration.ofSeconds(30);
    private static final int MAX_REASON_LENGTH = 1000;

    private final Subscription subscription;
    private final Handler<byte[]> handler;
    private final BiConsumer<Delivery, Throwable> onFailure;
    private final IntFunction<Duration> retryDelay;
    private final KeyOrderedQueue work;
    private final List<Thread> workers = new ArrayList<>();
    private final Thread receiver;
    private volatile @Nullable WeirException failure;

    private Subscriber(Builder settings, Subscription subscription, Handler<byte[]> handler) {
        String name = "weir-subscriber-" + settings.open.getTopic();
        this.subscription = subscription;
        this.handler = handler;
        this.onFailure = settings.onFailure;
        this.retryDelay = settings.retryDelay;
        this.work = new KeyOrderedQueue(subscription::wake);
        this.receiver = new Thread(this::receive, name);
        receiver.setDaemon(false);
        for (int number = 1; number <= settings.concurrency; number++) {
            Thread worker = new Thread(this::handleAll, name + "-" + number);
            worker.setDaemon(true);
            workers.add(worker);
        }
        subscription.onRecall(work::recall);
    }

    private void receive() {
        try (subscription) {
            while (!work.isStopped()) {
                exchange(FOREVER);
            }
            long stopped = System.nanoTime();
            while (work.isBusy() && System.nanoTime() - stopped < STOP_GRACE.toNanos()) {
                exchange(Duration.ofMillis(100));
            }
        } catch (WeirException e) {
            failure = e;
            LOG.log(Level.ERROR, "{0} has stopped: {1}", receiver.getName(), e.getMessage());
        } catch (RuntimeException e) {
            failure = new WeirException(Status.Code.CANCELLED, "the subscriber failed: " + e, e);
            throw e;
        } finally {
            work.stop();
            workers.forEach(Thread::interrupt);
        }
    }

    private void exchange(Duration timeout) throws WeirException {
        work.add(subscription.poll(timeout));
        List<Delivery> finished = new ArrayList<>();
        for (KeyOrderedQueue.Answer answer : work.takeAnswers()) {
            String reason = answer.failure();
            if (reason == null) {
                finished.add(answer.delivery());
            } else {
                subscription.nack(
                        answer.delivery(), retryDelay.apply(answer.delivery().getAttempt()), reason);
            }
        }
        subscription.ack(finished);
    }

    private void handleAll() {
        while (true) {
            try {
                Delivery delivery = work.take();
                if (delivery == null) {
                    return;
                }
                work.finish(new KeyOrderedQueue.Answer(delivery, handle(delivery)));
            } catch (InterruptedException e) {
                // Either the work is stopped, which the next take shows, or a handler left its thread interrupted.
            }
        }
    }

    /** Returns why the handler failed, if it did. */
    private @Nullable String handle(Delivery delivery) {
        try {
            handler.handle(new Received<>(delivery.getPayload().toByteArray(), delivery));
            return null;
        } catch (Exception | Error e) {
            try {
                onFailure.accept(delivery, e);
            } catch (RuntimeException listenerFailure) {
                LOG.log(Level.WARNING, "The listener for failures failed", listenerFailure);
            }
            String reason = e.toString();
            return reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
        }
    }

    /** Starts no more handlers, and leaves once those that run have ended. It does not wait, so a handler may call it. */
    public void stop() {
        work.stop();
        subscription.wake();
    }

    /**
     * Waits until the subscriber has left.
     *
     * @throws WeirException if the server refused it for good, or it gave up
     */
    public void await() throws WeirException {
        Thread current = Thread.currentThread();
        if (current.equals(receiver) || workers.contains(current)) {
            throw new IllegalStateException("a handler or a listener cannot wait for its own subscriber; call stop()");
        }
        try {
            receiver.join();
        } catch (InterruptedException e) {
            throw WeirException.interrupted(e);
        }
        WeirException cause = failure;
        if (cause != null) {
            throw cause.again();
        }
    }

    /** Stops and waits. Handlers that still run after 30 seconds are interrupted, and their messages come again. */
    @Override
    public void close() throws WeirException {
        stop();
        await();
    }

    /** Does the work of one message. */
    public interface Handler<T> {
        void handle(Received<T> message) throws Exception;
    }

    /** From {@link WeirClient#subscriber}. */
    public static final class Builder {
        private static final int MAX_CONCURRENCY = 4096;
        private static final int WINDOW_PER_THREAD = 64;

        private final WeirClient client;
        private final OpenSubscribe.Builder open;
        private int concurrency = 1;
        private Duration connectTimeout = Duration.ofSeconds(10);
        private Duration giveUpAfter = FOREVER;
        private OutageListener onOutage = OutageListener.NONE;
        private IntFunction<Duration> retryDelay =
                attempt -> Duration.ofMillis(Math.min(30_000, 50L << Math.min(attempt, 10)));
        private Consumer<Lost> onLoss;
        private BiConsumer<Delivery, Throwable> onFailure;

        Builder(WeirClient client, String topic) {
            this.client = client;
            this.open = OpenSubscribe.newBuilder().setTopic(topic);
            this.onLoss = lost -> LOG.log(
                    Level.WARNING,
                    "Retention removed offsets " + lost.getFirstOffset() + " to " + lost.getLastOffset()
                            + " of partition " + lost.getPartition() + " of " + topic + " before they were delivered");
            this.onFailure = (delivery, cause) -> LOG.log(
                    Level.WARNING,
                    "The handler failed on offset " + delivery.getOffset() + " of partition " + delivery.getPartition()
                            + " of " + topic,
                    cause);
        }

        /** Shares the topic with the group's other members, and has the server keep their position. */
        public Builder group(String name) {
            if (name.isEmpty()) {
                throw new IllegalArgumentException("a group's name cannot be empty");
            }
            open.setGroup(name);
            return this;
        }

        /** One of {@link From}; by default the latest. A known group resumes whatever this says. */
        public Builder from(Start start) {
            open.setStart(start);
            return this;
        }

        /** How many handlers run at once. 1 by default. */
        public Builder concurrency(int threads) {
            concurrency = (int) inRange("concurrency", threads, MAX_CONCURRENCY);
            return this;
        }

        /** The most messages held with no answer. By default 64 for each handler, and 1000 for {@link #open}. */
        public Builder window(int messages) {
            open.setWindow((int) inRange("the window", messages, Integer.MAX_VALUE));
            return this;
        }

        /** A message with no answer for this long, counting its wait in the window, comes again. For the whole group. */
        public Builder ackTimeout(Duration time) {
            open.getPolicyBuilder()
                    .setAckTimeoutMillis(inRange("the ack timeout in milliseconds", time.toMillis(), Long.MAX_VALUE));
            return this;
        }

        /** A message that has failed this often goes to another topic. For the whole group. */
        public Builder maxDeliveries(int count, String deadLetterTopic) {
            open.getPolicyBuilder()
                    .setMaxDeliveries((int) inRange("max deliveries", count, Integer.MAX_VALUE))
                    .setDeadLetterTopic(deadLetterTopic);
            return this;
        }

        /** Gives the group no ack timeout and no limit on deliveries. Without any of the three, it keeps what it has. */
        public Builder clearPolicy() {
            open.setPolicy(GroupPolicy.getDefaultInstance());
            return this;
        }

        /** The pause after a handler's failure, by attempt. By default 100 ms, doubling up to 30 s. */
        public Builder retryDelay(IntFunction<Duration> delay) {
            retryDelay = delay;
            return this;
        }

        /** How long to wait for any server to answer at first. 10 seconds by default. */
        public Builder connectTimeout(Duration time) {
            connectTimeout = time;
            return this;
        }

        /** The longest outage to ride out. By default there is no limit. */
        public Builder giveUpAfter(Duration time) {
            giveUpAfter = time;
            return this;
        }

        public Builder onOutage(OutageListener listener) {
            onOutage = listener;
            return this;
        }

        /** Hears of offsets that retention removed before they were delivered. By default they are logged. */
        public Builder onLoss(Consumer<Lost> listener) {
            onLoss = listener;
            return this;
        }

        /** Hears of what handlers throw. By default it is logged. */
        public Builder onFailure(BiConsumer<Delivery, Throwable> listener) {
            onFailure = listener;
            return this;
        }

        /** Returns once the server has accepted the subscriber, and saved the start of a new group. */
        public Subscriber start(Handler<byte[]> handler) throws WeirException {
            int window = open.getWindow() == 0 ? WINDOW_PER_THREAD * concurrency : open.getWindow();
            Subscriber subscriber = new Subscriber(this, connect(window), handler);
            subscriber.workers.forEach(Thread::start);
            subscriber.receiver.start();
            return subscriber;
        }

        /** Reads each payload as a record. One that does not fit counts as a failure of the handler. */
        public <T extends Record> Subscriber start(Class<T> type, Handler<T> handler) throws WeirException {
            return start(raw -> handler.handle(new Received<>(RecordJson.decode(raw.value(), type), raw.delivery())));
        }

        /** For polling, in place of a handler. */
        public Subscription open() throws WeirException {
            return connect(open.getWindow());
        }

        private Subscription connect(int window) throws WeirException {
            OpenSubscribe request = open.build().toBuilder()
                    .setWindow(window)
                    .setSequential(concurrency == 1)
                    .build();
            return Subscription.open(
                    client, request, new Retries(client, connectTimeout, giveUpAfter, onOutage), onLoss);
        }

        private static long inRange(String name, long value, long most) {
            if (value < 1 || value > most) {
                throw new IllegalArgumentException(name + " must be from 1 to " + most + ", and is " + value);
            }
            return value;
        }
    }
}
