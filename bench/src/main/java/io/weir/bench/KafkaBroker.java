package io.weir.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** An idempotent producer that waits for all replicas, as it does by default, and a consumer with no group. */
final class KafkaBroker implements Broker {
    private final Map<String, Object> connection;
    private final List<String> topics;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Acks acks;
    private CompletableFuture<?> consuming = CompletableFuture.allOf();
    private volatile boolean closed;

    KafkaBroker(String address, List<String> topics, int partitions, Map<String, String> producerSettings, Acks acks)
            throws IOException, InterruptedException {
        this.connection = Map.of("bootstrap.servers", address);
        this.topics = topics;
        this.acks = acks;
        createTopics(partitions);
        Map<String, Object> settings = new HashMap<>(connection);
        settings.putAll(producerSettings);
        this.producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        topics.forEach(producer::partitionsFor);
    }

    private void createTopics(int partitions) throws IOException, InterruptedException {
        try (Admin admin = Admin.create(connection)) {
            Set<String> existing = admin.listTopics().names().get();
            List<NewTopic> missing = topics.stream()
                    .filter(topic -> !existing.contains(topic))
                    .map(topic -> new NewTopic(topic, partitions, (short) 1))
                    .toList();
            admin.createTopics(missing).all().get();
        } catch (ExecutionException e) {
            throw new IOException("cannot create the topics " + topics, e);
        }
    }

    @Override
    public void send(int topic, byte[] key, byte[] payload, long sequence) {
        var unused = producer.send(new ProducerRecord<>(topics.get(topic), key, payload), (stored, failure) -> {
            if (failure == null) {
                acks.stored(sequence);
            }
        });
    }

    @Override
    public void subscribe(Consumer<byte[]> arrivals) {
        KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(connection, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        List<TopicPartition> partitions = consumer.partitionsFor(topics.get(0)).stream()
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList();
        consumer.assign(partitions);
        consumer.seekToEnd(partitions);
        partitions.forEach(consumer::position);
        Runnable polling = () -> {
            try (consumer) {
                while (!closed) {
                    consumer.poll(Duration.ofMillis(100)).forEach(record -> arrivals.accept(record.value()));
                }
            }
        };
        consuming = CompletableFuture.runAsync(polling, task -> new Thread(task, "consumer").start());
    }

    @Override
    public void flush() {
        producer.flush();
    }

    @Override
    public void awaitCommit() {
        // Its log is its only output.
    }

    @Override
    public void close() {
        closed = true;
        producer.close();
        consuming.join();
    }
}
