package io.weir.bench;

import com.google.protobuf.UnsafeByteOperations;
import io.weir.api.Publisher;
import io.weir.api.Subscriber;
import io.weir.api.Verdict;
import io.weir.api.VerdictListener;
import io.weir.api.WeirClient;
import io.weir.api.v1.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends no keys, so the server has the work of finding them. */
final class WeirBroker implements Broker {
    private static final int QUICK_HANDLER_WINDOW = 10_000;
    private static final long ALL_BUFFERS_BYTES = 256 << 20;

    private final WeirClient client;
    private final List<String> topics;
    private final List<Publisher> publishers = new ArrayList<>();
    private final VerdictListener verdicts;
    private @Nullable Subscriber subscriber;

    WeirBroker(String address, List<String> topics, Acks acks) throws IOException {
        this.client = WeirClient.connect(address);
        this.topics = topics;
        this.verdicts = (sequence, verdict) -> {
            if (verdict instanceof Verdict.Stored) {
                acks.stored(sequence);
            }
        };
        for (String topic : topics) {
            publishers.add(client.publisher(topic)
                    .bufferBytes(Math.min(32 << 20, ALL_BUFFERS_BYTES / topics.size()))
                    .open());
        }
    }

    @Override
    public void send(int topic, byte[] key, byte[] payload, long sequence) throws IOException {
        Message message = Message.newBuilder()
                .setPayload(UnsafeByteOperations.unsafeWrap(payload))
                .build();
        publishers.get(topic).publish(message, sequence, verdicts);
    }

    @Override
    public void subscribe(Consumer<byte[]> arrivals) throws IOException {
        subscriber = client.subscriber(topics.get(0))
                .group(UUID.randomUUID().toString())
                .window(QUICK_HANDLER_WINDOW)
                .start(message -> arrivals.accept(message.value()));
    }

    @Override
    public void flush() throws IOException {
        for (Publisher publisher : publishers) {
            publisher.flush();
        }
    }

    @Override
    public void awaitCommit() throws IOException {
        for (Publisher publisher : publishers) {
            publisher.awaitCommit();
        }
    }

    @Override
    public void close() throws IOException {
        try (client) {
            if (subscriber != null) {
                subscriber.close();
            }
            for (Publisher publisher : publishers) {
                publisher.close();
            }
        }
    }
}
