package io.weir.tests.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.Lake;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.store.Store;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Programs;
import io.weir.tests.support.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Kafka's VerifiableProducer, and three of its VerifiableConsumers in one group, which take turns to leave and come back. */
public final class VerifiedTraffic implements AutoCloseable {
    /** For the topic's entry in a configuration. The producer's values are numbers. */
    public static final String TOPIC_YAML =
            "{partitions: 3, views: {numbers: {required: true, columns: [{name: n, type: long, path: $}]}}}";

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path folder;
    private final KafkaClients kafka;
    private final String topic;
    private final Process producer;
    private final Deque<Process> consumers = new ArrayDeque<>();
    private int started;

    public VerifiedTraffic(Path folder, KafkaClients kafka, String topic, int perSecond) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.kafka = kafka;
        this.topic = topic;
        // The tool turns retries off, which no application does.
        Path settings = KafkaPrograms.write(
                folder.resolve("producer.properties"),
                kafka.settings(
                        "enable.idempotence",
                        "true",
                        "retries",
                        "1000000",
                        "delivery.timeout.ms",
                        "900000",
                        "max.block.ms",
                        "900000"));
        producer = tool(
                "producer",
                "VerifiableProducer",
                "--command-config",
                settings,
                "--throughput",
                perSecond,
                "--repeating-keys",
                50);
        for (int count = 0; count < 3; count++) {
            addConsumer();
        }
    }

    private Process tool(String output, String name, Object... options) throws IOException {
        return KafkaPrograms.java(
                        folder.resolve(output),
                        Stream.concat(
                                        Stream.of(
                                                "org.apache.kafka.tools." + name,
                                                "--bootstrap-server",
                                                kafka.broker(),
                                                "--topic",
                                                topic),
                                        Stream.of(options))
                                .toArray())
                .start();
    }

    private void addConsumer() throws IOException {
        Path settings = KafkaPrograms.write(
                folder.resolve("consumer-" + started + ".properties"),
                kafka.settings("default.api.timeout.ms", "900000"));
        consumers.add(tool(
                "consumer-" + started++,
                "VerifiableConsumer",
                "--command-config",
                settings,
                "--group-id",
                "verified",
                "--verbose",
                "--session-timeout",
                10_000,
                "--assignment-strategy",
                "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"));
    }

    /** The oldest consumer leaves, or is killed, and a new one comes. */
    public void replaceConsumer(boolean killed) throws Exception {
        Process oldest = consumers.remove();
        (killed ? oldest.destroyForcibly() : signal(oldest)).waitFor();
        addConsumer();
    }

    private static Process signal(Process process) {
        process.toHandle().destroy();
        return process;
    }

    /** Returns once more has been acknowledged, and more committed by a consumer. */
    public void awaitFlow() throws Exception {
        long acked = Files.size(folder.resolve("producer"));
        long commits = commits().count();
        Wait.until(
                "Kafka's clients go on",
                Duration.ofMillis(300),
                () -> Files.size(folder.resolve("producer")) > acked + 10_000
                        && commits().count() > commits);
    }

    private List<JsonNode> events(String output, String name) {
        try {
            String text = Files.readString(folder.resolve(output));
            List<JsonNode> events = new ArrayList<>();
            for (String line : text.substring(0, text.lastIndexOf('\n') + 1)
                    .lines()
                    .filter(each -> each.contains('"' + name + '"'))
                    .toList()) {
                events.add(JSON.readTree(line));
            }
            return events;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Stream<JsonNode> commits() {
        return IntStream.range(0, started)
                .boxed()
                .flatMap(consumer -> events("consumer-" + consumer, "offsets_committed").stream())
                .filter(commit -> commit.get("success").asBoolean());
    }

    private static String place(JsonNode event) {
        return event.get("partition") + " " + event.get("offset") + " "
                + event.get("value").asText();
    }

    /** Stops, and checks what the clients were told against the log and the view. */
    public void finish(Store lake) throws Exception {
        signal(producer).waitFor();
        List<ConsumerRecord<String, String>> records = kafka.read(topic);
        List<String> log = records.stream()
                .map(record -> record.partition() + " " + record.offset() + " " + record.value())
                .toList();
        List<String> acked = events("producer", "producer_send_success").stream()
                .map(VerifiedTraffic::place)
                .sorted()
                .toList();
        assertThat(acked).isNotEmpty().isEqualTo(log.stream().sorted().toList());
        assertThat(records.stream()
                        .map(record -> Integer.parseInt(record.value()))
                        .sorted()
                        .toList())
                .isEqualTo(IntStream.range(0, log.size()).boxed().toList());
        records.stream()
                .collect(Collectors.groupingBy(
                        ConsumerRecord::partition,
                        Collectors.mapping(record -> Integer.parseInt(record.value()), Collectors.toList())))
                .values()
                .forEach(values -> assertThat(values).isSorted());

        // The tool never repeats a commit that a rebalance has refused, so the group's offsets need not reach the end.
        Wait.until(
                "all is consumed",
                Duration.ofMillis(300),
                () -> Set.copyOf(consumed()).containsAll(acked));
        assertConfirmedCommitsAreKept(records);
        close();
        List<String> consumed = consumed();
        assertThat(consumed.stream().distinct().sorted().toList()).isEqualTo(acked);
        assertNothingCameAgainAfterItsCommit();
        assertThat(viewOnceItHas(log.size(), lake)).isEqualTo(log);
        System.out.printf(
                "%d records of Kafka's producer, %d consumers, %d delivered again%n",
                log.size(), started, consumed.size() - log.size());
    }

    private List<String> consumed() {
        return IntStream.range(0, started)
                .boxed()
                .flatMap(consumer -> events("consumer-" + consumer, "record_data").stream())
                .map(VerifiedTraffic::place)
                .toList();
    }

    private void assertConfirmedCommitsAreKept(List<ConsumerRecord<String, String>> log) throws Exception {
        Map<Integer, Long> confirmed = new HashMap<>();
        commits()
                .forEach(commit -> commit.get("offsets")
                        .forEach(part -> confirmed.merge(
                                part.get("partition").asInt(),
                                part.get("offset").asLong(),
                                Math::max)));
        assertThat(confirmed).isNotEmpty();
        try (var admin = kafka.admin()) {
            Map<TopicPartition, OffsetAndMetadata> kept = admin.listConsumerGroupOffsets("verified")
                    .partitionsToOffsetAndMetadata()
                    .get();
            confirmed.forEach((partition, offset) -> assertThat(
                            kept.get(new TopicPartition(topic, partition)).offset())
                    .isBetween(
                            offset,
                            log.stream()
                                    .filter(record -> record.partition() == partition)
                                    .count()));
        }
    }

    private List<String> viewOnceItHas(long messages, Store lake) throws Exception {
        Wait.until(
                "all is committed",
                Duration.ofMillis(300),
                () -> new Lake(lake)
                                .inventory(topic).latest().totals().nextOffsets().stream()
                                        .mapToLong(Long::longValue)
                                        .sum()
                        == messages);
        Path copies = Files.createDirectories(folder.resolve("view"));
        for (String path : new Committed(lake, topic).paths(Artifact.Kind.VIEW)) {
            Files.write(
                    copies.resolve(Path.of(path).getFileName()), lake.read(path).orElseThrow());
        }
        return DuckDb.query("SELECT concat_ws(' ', _partition, _offset, n) FROM " + DuckDb.glob(copies)
                + " ORDER BY _partition, _offset");
    }

    private void assertNothingCameAgainAfterItsCommit() {
        Map<Integer, Long> committed = new HashMap<>();
        Stream<JsonNode> polls = IntStream.range(0, started)
                .boxed()
                .flatMap(consumer -> events("consumer-" + consumer, "records_consumed").stream());
        Stream.concat(polls, commits())
                .sorted(Comparator.comparingLong(event -> event.get("timestamp").asLong()))
                .forEach(event -> {
                    event.path("partitions")
                            .forEach(part -> assertThat(part.get("minOffset").asLong())
                                    .as("%s", event)
                                    .isGreaterThanOrEqualTo(committed.getOrDefault(
                                            part.get("partition").asInt(), 0L)));
                    event.path("offsets")
                            .forEach(part -> committed.merge(
                                    part.get("partition").asInt(),
                                    part.get("offset").asLong(),
                                    Math::max));
                });
    }

    @Override
    public void close() {
        Programs.kill(producer);
        consumers.forEach(Programs::kill);
    }
}
