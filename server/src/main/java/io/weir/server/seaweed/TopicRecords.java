package io.weir.server.seaweed;

import io.weir.api.seaweed.Agent.SubscribeRecordResponse;
import io.weir.api.seaweed.Schema;
import io.weir.api.v1.Delivery;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Turns one topic's deliveries into responses, and follows its schema as publishers add fields. */
final class TopicRecords {
    private static final long RELOAD_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int REMEMBERED_NAMES = 1000;

    private final Topics topics;
    private final String topic;

    /** Hashes of field names that the schema lacked when it was last read. They ask for it only now and then. */
    private final Set<Integer> unknown = new HashSet<>();

    private @Nullable RecordDecoder decoder;
    private long loadedAt;
    private boolean stale;

    TopicRecords(Topics topics, String topic) {
        this.topics = topics;
        this.topic = topic;
    }

    /** Throws only if the topic's definition cannot be read. */
    SubscribeRecordResponse response(Delivery delivery) throws IOException {
        SubscribeRecordResponse response = decode(delivery, decoder == null ? load() : decoder);
        if (stale) {
            response = decode(delivery, load());
            stale = false;
        }
        return response;
    }

    /** A client that never looks at the error still gets a record that it can read. */
    static SubscribeRecordResponse.Builder problem(String error) {
        return SubscribeRecordResponse.newBuilder().setError(error).setValue(Schema.RecordValue.getDefaultInstance());
    }

    private static SubscribeRecordResponse decode(Delivery delivery, RecordDecoder decoder) {
        SubscribeRecordResponse.Builder response;
        try {
            response = SubscribeRecordResponse.newBuilder().setValue(decoder.decode(delivery));
        } catch (IOException e) {
            response = problem("offset " + delivery.getOffset() + " of partition " + delivery.getPartition()
                    + " is not a record: " + e.getMessage());
        }
        return response.setKey(delivery.getKey())
                .setOffset(delivery.getOffset())
                .setTsNs(delivery.getIngestedAtMicros() * 1000)
                .build();
    }

    private RecordDecoder load() throws IOException {
        TopicDefinition definition =
                topics.latest(topic).orElseThrow(() -> new IOException("there is no topic " + topic));
        loadedAt = System.nanoTime();
        decoder = new RecordDecoder(RecordTypes.schemaOf(definition), this::noteUnknown);
        return decoder;
    }

    private void noteUnknown(String name) {
        stale |= (unknown.size() < REMEMBERED_NAMES && unknown.add(name.hashCode()))
                || System.nanoTime() - loadedAt > RELOAD_NANOS;
    }
}
