package io.weir.bench;

import io.weir.lake.task.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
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

    KafkaBroker(String address, List<String> topics, Map<String, String> producerSettings, Acks acks) {
        this.connection = Map.of("bootstrap.servers", address);
        this.topics = topics;
        this.acks = acks;
        Map<String, Object> settings = new HashMap<>(connection);
        settings.putAll(producerSettings);
        this.producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        topics.forEach(producer::partitionsFor);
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
        Scheduler.threads("consumer").execute(() -> {
            while (true) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> arrivals.accept(record.value()));
            }
        });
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
        producer.close();
    }
}
