package io.weir.api;

import com.google.protobuf.ByteString;
import io.weir.api.v1.Message;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishOpened;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Publishes to one topic, from any number of threads. It batches, pipelines, reconnects and resends by itself, and each
 * message is stored once, in the order of the calls.
 *
 * <p>A call waits while the buffer is full. Futures complete on the publisher's thread, so what is chained to them must
 * not wait for another verdict. Once the publisher has given up, every call throws the same {@link WeirException}.
 */
public final class Publisher implements AutoCloseable {
    private final Builder settings;
    private final BatchSender sender;
    private final Thread thread;
    private final PublishOpened terms;

    private Publisher(Builder settings, BatchSender sender, Thread thread, PublishOpened terms) {
        this.settings = settings;
        this.sender = sender;
        this.thread = thread;
        this.terms = terms;
    }

    /** The key comes from the key path, if there is one. */
    public CompletableFuture<Verdict> publish(byte[] payload) throws WeirException {
        return publish(
                Message.newBuilder().setPayload(ByteString.copyFrom(payload)).build());
    }

    public CompletableFuture<Verdict> publish(String key, byte[] payload) throws WeirException {
        return publish(Message.newBuilder()
                .setKey(ByteString.copyFromUtf8(key))
                .setPayload(ByteString.copyFrom(payload))
                .build());
    }

    /** Publishes a record as a JSON object, with {@code java.time} values as ISO 8601 text. */
    public CompletableFuture<Verdict> publish(Record value) throws WeirException {
        return publish(RecordJson.encode(value));
    }

    public CompletableFuture<Verdict> publish(String key, Record value) throws WeirException {
        return publish(key, RecordJson.encode(value));
    }

    /** For headers, or a key that is not text. */
    public CompletableFuture<Verdict> publish(Message message) throws WeirException {
        CompletableFuture<Verdict> future = new CompletableFuture<>();
        publish(message, 0, new VerdictListener() {
            @Override
            public void decided(long tag, Verdict verdict) {
                future.complete(verdict);
            }

            @Override
            public void failed(long tag, WeirException cause) {
                future.completeExceptionally(cause);
            }
        });
        return future;
    }

    /**
     * For bulk: one listener serves all messages. If it throws, the publisher gives up.
     *
     * @param tag any number, handed back with the verdict
     */
    public void publish(Message message, long tag, VerdictListener listener) throws WeirException {
        if (size(message) > terms.getMaxMessageBytes()) {
            listener.decided(tag, tooLarge(terms.getMaxMessageBytes(), "limits.message"));
        } else if (message.getSerializedSize() > roomInRequest()) {
            listener.decided(tag, tooLarge(roomInRequest(), "what fits in limits.request"));
        } else {
            sender.buffer().add(message, tag, listener, !onOwnThread());
        }
    }

    /**
     * How many messages this producer id had sent before this publisher opened, within the topic's resend window. To
     * resume, skip that many. Messages that were too large to send do not count; those that the server rejected do.
     */
    public long firstSequence() {
        return terms.getNextSequence();
    }

    /** Whether the topic takes only JSON. */
    public boolean isJson() {
        return terms.getJson();
    }

    /** Whether the topic takes the bare words NaN, Infinity and -Infinity. */
    public boolean allowsNan() {
        return terms.getAllowNan();
    }

    /** The members of a payload that the key path, and the topic's schema and views, read. */
    public List<String> namesRead() {
        return terms.getNamesReadList();
    }

    /** The largest payload that can be sent with no key and no headers. */
    public int maxPayloadBytes() {
        return (int) Math.min(terms.getMaxMessageBytes(), roomInRequest() - PublishBuffer.MESSAGE_FRAMING);
    }

    /** Returns when every message published before the call has its verdict. */
    public void flush() throws WeirException {
        checkMayWait();
        sender.buffer().flush();
    }

    /** Flushes, then waits as {@link WeirClient#awaitCommit} does. */
    public long awaitCommit() throws WeirException {
        flush();
        Retries retries = new Retries(settings.client, settings.giveUpAfter, settings.listener);
        retries.connected();
        return settings.client.awaitCommit(settings.open.getTopic(), retries);
    }

    /** Flushes, and ends the stream. */
    @Override
    public void close() throws WeirException {
        checkMayWait();
        if (sender.buffer().close()) {
            try {
                flush();
            } finally {
                sender.stop();
                awaitThread();
            }
        }
    }

    private void awaitThread() {
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean onOwnThread() {
        return Thread.currentThread().equals(thread);
    }

    private void checkMayWait() {
        if (onOwnThread()) {
            throw new IllegalStateException(
                    "a listener or a chained future cannot wait for the publisher that calls it");
        }
    }

    private long roomInRequest() {
        return terms.getMaxRequestBytes() - PublishBuffer.REQUEST_FRAMING - PublishBuffer.MESSAGE_FRAMING;
    }

    /** Leaves out the few bytes that the server adds for each header, so the server has the last word. */
    private static long size(Message message) {
        long size = (long) message.getKey().size() + message.getPayload().size();
        if (message.getHeadersCount() > 0) {
            for (Map.Entry<String, String> header : message.getHeadersMap().entrySet()) {
                size += (long) header.getKey().length() + header.getValue().length();
            }
        }
        return size;
    }

    private static Verdict tooLarge(long limit, String name) {
        return new Verdict.Rejected("", "the message is larger than " + limit + " bytes (" + name + ")");
    }

    /** From {@link WeirClient#publisher}. */
    public static final class Builder {
        private final WeirClient client;
        private OpenPublish open;
        private Duration connectTimeout = Duration.ofSeconds(10);
        private Duration giveUpAfter = Retries.DEFAULT_GIVE_UP_AFTER;
        private long bufferBytes = 32 << 20;
        private OutageListener listener = OutageListener.NONE;

        Builder(WeirClient client, String topic) {
            this.client = client;
            this.open = OpenPublish.newBuilder().setTopic(topic).build();
        }

        /** A JSONPath that replaces the topic's, for messages with no key of their own. */
        public Builder keyPath(String path) {
            open = open.toBuilder().setKeyPath(path).build();
            return this;
        }

        /** For resuming in another process: see {@link Publisher#firstSequence}. By default the id is random. */
        public Builder producerId(String id) {
            open = open.toBuilder().setProducerId(id).build();
            return this;
        }

        /** Whether {@link #open} fails with {@code NOT_FOUND} where it would make the topic. */
        public Builder existingOnly(boolean only) {
            open = open.toBuilder().setExistingOnly(only).build();
            return this;
        }

        /** How long {@link #open} waits for any server to answer. 10 seconds by default. */
        public Builder connectTimeout(Duration time) {
            connectTimeout = time;
            return this;
        }

        /** How long messages may wait with no ack for any. 5 minutes by default; keep it below the resend window. */
        public Builder giveUpAfter(Duration time) {
            giveUpAfter = time;
            return this;
        }

        /** Calls wait while this much has no verdict. 32 MiB by default. */
        public Builder bufferBytes(long bytes) {
            if (bytes < 1) {
                throw new IllegalArgumentException("the buffer needs at least 1 byte, and was given " + bytes);
            }
            bufferBytes = bytes;
            return this;
        }

        public Builder onOutage(OutageListener outageListener) {
            listener = outageListener;
            return this;
        }

        /** Returns once the server has accepted the topic. */
        public Publisher open() throws WeirException {
            OpenPublish request = open.getProducerId().isEmpty()
                    ? open.toBuilder()
                            .setProducerId(UUID.randomUUID().toString())
                            .build()
                    : open;
            BatchSender sender = new BatchSender(
                    client, request, new Retries(client, connectTimeout, giveUpAfter, listener), bufferBytes);
            Thread thread = new Thread(sender, "weir-publisher-" + open.getTopic());
            thread.setDaemon(true);
            thread.start();
            return new Publisher(this, sender, thread, sender.awaitOpened());
        }
    }
}
