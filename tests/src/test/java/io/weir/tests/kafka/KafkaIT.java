package io.weir.tests.kafka;

import static io.weir.tests.kafka.Requests.fetch;
import static io.weir.tests.kafka.Requests.idempotent;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.api.From;
import io.weir.api.Received;
import io.weir.api.Subscriber;
import io.weir.api.WeirClient;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Kafka's port beside the rest of Weir, with Java's clients. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KafkaIT {
    private static final String CONFIG = """
            commit_interval: 300ms
            limits: {message: 64KiB, request: 1MiB}
            topics:
              orders:
                partitions: 2
                key: $.id
                schema: {id: int not null}
                views:
                  placed:
                    columns: [{name: id, type: int}, {name: at, type: timestamp, timestamp: true}, {name: by, type: string, header: by}]
              mixed: {partitions: 1}
              brief: {partitions: 1, format: bytes, retention: {segments: 1s}}
            """;

    private WeirProcess weir;
    private KafkaClients kafka;

    @BeforeAll
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        weir = new WeirProcess(folder, "run", CONFIG).withKafka().start();
        kafka = new KafkaClients(weir.kafka());
    }

    @AfterAll
    void stop() throws Exception {
        weir.close();
    }

    private void commit(String topic) throws IOException {
        try (WeirClient client = weir.client()) {
            client.awaitCommit(topic);
        }
    }

    private static String describe(ConsumerRecord<String, String> record) {
        return record.timestamp() + " " + record.key() + " " + record.value() + " "
                + Stream.of(record.headers().toArray())
                        .map(header -> header.key() + "=" + Arrays.toString(header.value()))
                        .toList();
    }

    @Test
    void recordsBecomeRowsAndABadOneRefusesItsBatch() throws Exception {
        List<Header> headers = List.of(
                new RecordHeader("by", new byte[] {'x'}),
                new RecordHeader("a", new byte[] {-1}),
                new RecordHeader("by", new byte[] {'y'}));
        try (KafkaProducer<String, String> producer = kafka.producer("linger.ms", "10000")) {
            producer.send(new ProducerRecord<>("orders", 1, 1_700_000_000_123L, null, "{\"id\": 1}", headers));
            producer.send(new ProducerRecord<String, String>("orders", 1, 5L, "1", null));
            producer.flush();
            Future<RecordMetadata> sound = producer.send(new ProducerRecord<>("orders", 1, "2", "{\"id\": 2}"));
            Future<RecordMetadata> bad = producer.send(new ProducerRecord<>("orders", 1, "3", "{\"id\": \"three\"}"));
            producer.flush();
            assertThatThrownBy(bad::get)
                    .hasCauseInstanceOf(InvalidRecordException.class)
                    .hasMessageContaining("id: ");
            assertThatThrownBy(sound::get).hasMessageContaining("part of a batch");
            producer.send(new ProducerRecord<>("orders", 1, 6000L, "4", "{\"id\": 4}"));
        }
        commit("orders");

        assertThat(kafka.read("orders"))
                .map(KafkaIT::describe)
                .containsExactly(
                        "1700000000123 null {\"id\": 1} [by=[120], a=[-1], by=[121]]",
                        "5 1 null []",
                        "6000 4 {\"id\": 4} []");
        assertThat(DuckDb.query("SELECT concat_ws(' ', id, epoch_ms(\"at\"), \"by\", _partition) FROM "
                        + DuckDb.glob(weir.lake().resolve("topics/orders/views/placed")) + " ORDER BY id"))
                .containsExactly("1 1700000000123 y 1", "4 6000 1");
        assertThat(weir.cli("", "status").success()).contains("placed v1: 2 kept, 1 filtered, 0 rejected");
    }

    @Test
    void whatComesInByOneDoorGoesOutByTheOther() throws Exception {
        weir.post(
                "mixed",
                "{\"from\": \"http\"}",
                "Weir-Key",
                "k",
                "Weir-Header-source",
                "web",
                "Weir-Header-weir-headers",
                "not,a,list");
        try (KafkaProducer<String, String> producer = kafka.producer()) {
            producer.send(new ProducerRecord<>(
                            "mixed",
                            0,
                            7L,
                            "j",
                            "{\"from\": \"kafka\"}",
                            List.of(new RecordHeader("source", new byte[] {'k'}))))
                    .get();
        }
        List<Received> received = new CopyOnWriteArrayList<>();
        try (WeirClient client = weir.client();
                Subscriber subscriber =
                        client.subscriber("mixed").from(From.earliest()).start(received::add)) {
            Wait.until("both have come", () -> received.size() == 2);
        }

        assertThat(received.get(1).headers()).isEqualTo(Map.of("source", "k", "weir-timestamp", "7"));
        ConsumerRecord<String, String> first = kafka.read("mixed").get(0);
        assertThat(first.key()).isEqualTo("k");
        assertThat(first.timestamp()).isEqualTo(received.get(0).ingestedAt().toEpochMilli());
        assertThat(first.headers())
                .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
                .containsExactly("source=web", "weir-headers=not,a,list");
    }

    @Test
    void mergedSegmentsAreReadAndSearchedAndBlanksPassedOver() throws Exception {
        kafka.create("people", 2);
        try (KafkaProducer<String, String> producer = kafka.producer()) {
            for (int n = 0; n < 6; n++) {
                // Not the partition that this key would be given.
                producer.send(new ProducerRecord<>(
                                "people",
                                1 - BuiltInPartitioner.partitionForKey("ann".getBytes(UTF_8), 2),
                                new long[] {30, 10, 50, 20, 40, 60}[n],
                                n % 3 == 2 ? "ann" : "bob",
                                "v" + n))
                        .get();
                commit("people");
            }
        }
        weir.cli("", "compact", "people").success();
        TopicPartition used =
                new TopicPartition("people", kafka.read("people").get(0).partition());
        assertThat(weir.lake().resolve("topics/people/merged/segments")).isDirectory();
        assertThat(offsetsAt(used, 0, 31, 51, 61)).containsExactly(0L, 2L, 5L, null);

        weir.cli("", "erase", "people", "--key", "ann", "--yes").success();

        assertThat(kafka.read("people"))
                .map(record -> record.offset() + record.value())
                .containsExactly("0v0", "1v1", "3v3", "4v4");
        assertThat(offsetsAt(used, 31, 51)).containsExactly(4L, null);
        try (RawConnection raw = new RawConnection(weir.kafka())) {
            FetchResponseData afterABlank = raw.call(fetch("people", used.partition(), 2, 1), 12);
            assertThat(((MemoryRecords) afterABlank
                                    .responses()
                                    .get(0)
                                    .partitions()
                                    .get(0)
                                    .records())
                            .records())
                    .map(record -> record.offset())
                    .containsExactly(3L);
        }
    }

    @Test
    void idleConsumersOfManyTopicsLeaveRoomForOtherCalls() throws Exception {
        List<RawConnection> idle = new ArrayList<>();
        kafka.create("quiet", 1);
        try {
            for (int consumer = 0; consumer < 11; consumer++) {
                FetchRequestData many = fetch("quiet", 0, 0, 1000).setMaxWaitMs(30_000);
                idle.add(new RawConnection(weir.kafka()));
                idle.get(consumer)
                        .send(
                                many.setTopics(
                                        Collections.nCopies(1000, many.topics().get(0))),
                                12);
            }
            for (int call = 0; call < 30; call++) {
                assertThat(weir.post("beside", "{}").statusCode()).isEqualTo(200);
                Thread.sleep(100);
            }
        } finally {
            for (RawConnection connection : idle) {
                connection.close();
            }
        }
    }

    private List<Long> offsetsAt(TopicPartition partition, long... times) {
        try (KafkaConsumer<String, String> consumer = kafka.consumer()) {
            return LongStream.of(times)
                    .mapToObj(time ->
                            consumer.offsetsForTimes(Map.of(partition, time)).get(partition))
                    .map(found -> found == null ? null : found.offset())
                    .toList();
        }
    }

    @Test
    void whatRetentionHasTakenIsOutOfRange() throws Exception {
        try (RawConnection raw = new RawConnection(weir.kafka());
                KafkaConsumer<String, String> consumer = kafka.consumer()) {
            raw.append("brief", 0, idempotent(1, 0, 0, "a", "b"));
            raw.call(fetch("brief", 0, 0, 1000), 12);
            TopicPartition partition = new TopicPartition("brief", 0);
            Wait.until(
                    "they are gone",
                    () -> consumer.beginningOffsets(List.of(partition)).get(partition) == 2);

            assertThat(raw.<FetchResponseData>call(fetch("brief", 0, 1, 1000), 12)
                            .responses()
                            .get(0)
                            .partitions()
                            .get(0)
                            .errorCode())
                    .isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
        }
    }

    @Test
    void statusAndCommandsCoverKafkasGroups() throws Exception {
        kafka.create("jobs", 2);
        try (RawConnection raw = new RawConnection(weir.kafka())) {
            raw.append("jobs", 1, idempotent(1, 0, 0, "a", "b", "c"));
        }
        TopicPartition partition = new TopicPartition("jobs", 1);
        try (KafkaConsumer<String, String> consumer =
                kafka.consumer("group.id", "workers", "enable.auto.commit", "false")) {
            consumer.subscribe(List.of("jobs"));
            Wait.until(
                    "it has joined",
                    () -> consumer.poll(Duration.ofMillis(50)) != null
                            && !consumer.assignment().isEmpty());
            consumer.commitSync(Map.of(partition, new OffsetAndMetadata(1)));

            assertThat(weir.cli("", "status").success()).contains("workers (kafka): lag 2");
            assertThat(weir.get("/metrics").body())
                    .contains("weir_group_lag_messages{group=\"workers\",protocol=\"kafka\",topic=\"jobs\"} 2");
            assertThat(weir.cli("", "group", "reset", "jobs", "workers", "--to", "earliest")
                            .err())
                    .contains("has members");
            assertThat(weir.cli("", "drop", "group", "jobs", "workers").err()).contains("has members");
        }
        try (Admin admin = kafka.admin()) {
            assertThat(weir.cli("", "group", "reset", "jobs", "workers", "--to", "latest")
                            .success())
                    .isEqualTo("0:0,1:3\n");
            assertThat(admin.listConsumerGroupOffsets("workers")
                            .partitionsToOffsetAndMetadata()
                            .get()
                            .get(partition)
                            .offset())
                    .isEqualTo(3);
            weir.cli("", "drop", "group", "jobs", "workers").success();
            assertThat(admin.listGroups().all().get())
                    .noneMatch(group -> group.groupId().equals("workers"));
            assertThat(weir.cli("", "drop", "group", "jobs", "workers").err()).contains("has no group");
        }
    }

    @Test
    void aBatchDoesNotPassOneOfItsProducerThatFailed() throws Exception {
        try (RawConnection raw = new RawConnection(weir.kafka())) {
            assertThat(raw.append("late", 0, idempotent(9, 0, 0, "first")).errorCode())
                    .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
            kafka.create("late", 1);

            assertThat(raw.append("late", 0, idempotent(9, 0, 1, "second")).errorCode())
                    .isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER.code());
            raw.send(Requests.produce("late", 0, idempotent(9, 0, 0, "first")), 9);
            raw.send(Requests.produce("late", 0, idempotent(9, 0, 1, "second")), 9);
            raw.receive();
            raw.receive();
        }
        assertThat(kafka.values("late")).containsExactly("first", "second");
    }

    @Test
    void sizesAreBoundedAfterDecompression() throws Exception {
        kafka.create("sizes", 1);
        try (RawConnection raw = new RawConnection(weir.kafka())) {
            for (int count : List.of(1, 100)) {
                SimpleRecord[] records = Collections.nCopies(
                                count, new SimpleRecord(new byte[count == 1 ? 70_000 : 60_000]))
                        .toArray(SimpleRecord[]::new);
                var refusal = raw.append(
                        "sizes",
                        0,
                        MemoryRecords.withRecords(
                                org.apache.kafka.common.compress.Compression.zstd()
                                        .build(),
                                records));
                assertThat(refusal.errorCode()).isEqualTo(Errors.MESSAGE_TOO_LARGE.code());
                assertThat(refusal.errorMessage()).contains(count == 1 ? "limits.message" : "limits.request");
            }
            raw.write(ByteBuffer.allocate(4).putInt(2 << 20).array());
            assertThat(raw.isClosedByPeer()).isTrue();
        }
        assertThat(kafka.values("sizes")).isEmpty();
    }

    @Test
    void transactionsAreRefusedByName() {
        try (KafkaProducer<String, String> producer = kafka.producer("transactional.id", "t")) {
            assertThatThrownBy(producer::initTransactions)
                    .hasStackTraceContaining("Weir does not support transactions");
        }
    }
}
