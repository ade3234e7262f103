package io.weir.tests.kafka;

import io.weir.tests.support.Certificate;
import io.weir.tests.support.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Java's clients of one broker, with their defaults but for the settings given, as names and values in turn. */
public record KafkaClients(String broker, Map<String, String> common) {
    public KafkaClients(String broker) {
        this(broker, Map.of());
    }

    /** With SASL/PLAIN over TLS. */
    public static KafkaClients secure(String broker, String token, Certificate certificate) {
        return new KafkaClients(
                broker,
                Map.of(
                        "security.protocol", "SASL_SSL",
                        "sasl.mechanism", "PLAIN",
                        "sasl.jaas.config",
                                "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"any\" password=\""
                                        + token + "\";",
                        "ssl.truststore.type", "PEM",
                        "ssl.truststore.location", certificate.certificate().toString()));
    }

    public Properties settings(String... more) {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", broker);
        settings.putAll(common);
        for (int index = 0; index < more.length; index += 2) {
            settings.put(more[index], more[index + 1]);
        }
        return settings;
    }

    Admin admin() {
        return Admin.create(settings());
    }

    KafkaProducer<String, String> producer(String... more) {
        return new KafkaProducer<>(settings(more), new StringSerializer(), new StringSerializer());
    }

    KafkaConsumer<String, String> consumer(String... more) {
        return new KafkaConsumer<>(settings(more), new StringDeserializer(), new StringDeserializer());
    }

    void create(String topic, int partitions) throws Exception {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                    .all()
                    .get();
        }
    }

    /** All that the topic has now, partition by partition. */
    List<ConsumerRecord<String, String>> read(String topic, String... more) throws Exception {
        try (KafkaConsumer<String, String> consumer = consumer(more)) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(each -> new TopicPartition(topic, each.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            List<ConsumerRecord<String, String>> records = new ArrayList<>();
            Wait.until("all of " + topic + " is read", Duration.ZERO, () -> {
                consumer.poll(Duration.ofMillis(50)).forEach(records::add);
                return partitions.stream().allMatch(partition -> consumer.position(partition) >= ends.get(partition));
            });
            records.sort(Comparator.comparingInt(ConsumerRecord::partition));
            return records;
        }
    }

    List<String> values(String topic) throws Exception {
        return read(topic).stream().map(ConsumerRecord::value).toList();
    }
}
