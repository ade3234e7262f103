package io.weir.tests.kafka;

import static io.weir.tests.kafka.KafkaPrograms.java;
import static io.weir.tests.kafka.KafkaPrograms.resource;
import static io.weir.tests.support.Programs.program;
import static io.weir.tests.support.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Programs;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Programs that were written for Kafka, with nothing changed but the address. */
@Tag("engines")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KafkaProgramsIT {
    private Path folder;
    private WeirProcess weir;
    private KafkaClients kafka;

    @BeforeAll
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path temporary) throws Exception {
        folder = temporary;
        weir = new WeirProcess(folder.resolve("weir"), "run", "commit_interval: 2s")
                .withKafka()
                .start();
        kafka = new KafkaClients(weir.kafka());
    }

    @AfterAll
    void stop() throws Exception {
        weir.close();
    }

    private String tool(String name, String input, String... options) throws Exception {
        Object[] arguments = Stream.concat(
                        Stream.of("org.apache.kafka.tools." + name, "--bootstrap-server", weir.kafka()),
                        Stream.of(options))
                .toArray();
        return run(java(folder.resolve("tool"), arguments)
                .redirectInput(Files.writeString(folder.resolve("input"), input).toFile()));
    }

    private void send(String topic, String... values) {
        try (KafkaProducer<String, String> producer = kafka.producer()) {
            Stream.of(values).forEach(value -> producer.send(new ProducerRecord<>(topic, "key", value)));
        }
    }

    @Test
    void kafkasOwnTools() throws Exception {
        String groups = "consumer.group.ConsumerGroupCommand";
        tool(
                "TopicCommand",
                "",
                "--create",
                "--topic",
                "tools",
                "--partitions",
                "1",
                "--replication-factor",
                "3",
                "--config",
                "cleanup.policy=compact");
        tool("ConsoleProducer", "a\nb\nc\n", "--topic", "tools");

        assertThat(tool("TopicCommand", "", "--describe", "--topic", "tools"))
                .contains("PartitionCount: 1", "cleanup.policy=compact", "Leader: 1");
        assertThat(tool(
                        "consumer.ConsoleConsumer",
                        "",
                        "--topic",
                        "tools",
                        "--group",
                        "g",
                        "--from-beginning",
                        "--max-messages",
                        "2"))
                .contains("a\nb\n");
        assertThat(tool(groups, "", "--describe", "--all-groups")).containsPattern("g +tools +0 +2 +3 +1 ");
        assertThat(tool(
                        groups,
                        "",
                        "--reset-offsets",
                        "--group",
                        "g",
                        "--topic",
                        "tools",
                        "--to-earliest",
                        "--execute"))
                .containsPattern("g +tools +0 +0");
        assertThat(tool(groups, "", "--delete", "--group", "g")).contains("successful");
        tool("TopicCommand", "", "--delete", "--topic", "tools");
        assertThat(weir.cli("", "status").success()).doesNotContain("tools");
    }

    static void confluent(Path folder, String topic, String... settings) throws Exception {
        Object[] command = Stream.concat(
                        Stream.of(Minio.engine("confluent").resolve("bin/python"), resource("confluent.py"), topic),
                        Stream.of(settings))
                .toArray();
        assertThat(run(program(folder.resolve("confluent"), command))).contains("""
                {"partitions": 3, "same": true, "headers": ["[('b', b'\\\\xff'), ('a', None), ('b', b'2')]"], "times": true, \
                "committed": 1000, "members": 1, "transactions": true}""");
    }

    @Test
    void pythonsClient() throws Exception {
        confluent(folder, "python", "bootstrap.servers=" + weir.kafka());
    }

    @Test
    void kcat() throws Exception {
        Path kcat = Minio.engine("kcat").resolve("bin/kcat");
        Path output = folder.resolve("kcat");
        run(program(
                output,
                kcat,
                "-b",
                weir.kafka(),
                "-P",
                "-t",
                "cat",
                "-K:",
                "-Z",
                "-H",
                "h=1",
                "-l",
                Files.writeString(folder.resolve("lines"), "k:one\nk:\n")));

        assertThat(run(program(
                        output, kcat, "-b", weir.kafka(), "-C", "-t", "cat", "-e", "-q", "-Z", "-f", "%o %k %s %h\n")))
                .endsWith("0 k one h=1\n1 k NULL h=1\n");
        assertThat(run(program(
                        output, kcat, "-b", weir.kafka(), "-G", "cats", "-o", "beginning", "-c", "1", "-q", "cat")))
                .endsWith("one\n");
        assertThat(run(program(output, kcat, "-b", weir.kafka(), "-L"))).contains("topic \"cat\" with 4 partitions");
    }

    @Test
    void kafkaJs() throws Exception {
        Path engine = Minio.engine("kafkajs");
        ProcessBuilder node = program(
                folder.resolve("node"), engine.resolve("bin/node"), resource("kafkajs.cjs"), weir.kafka(), "js");
        node.environment()
                .put("NODE_PATH", engine.resolve("clients/node_modules").toString());

        assertThat(run(node)).contains("{\"sum\":2450,\"headers\":[\"1\",\"2\"],\"committed\":100}");
    }

    @Test
    void flinksConnectorAsASourceAndASink() throws Exception {
        send("flink-in", "{\"n\": 1}", "{\"n\": 2}", "{\"n\": 3}");
        Path script = Files.writeString(folder.resolve("copy.sql"), """
                SET 'table.dml-sync' = 'true';
                SET 'execution.target' = 'local';
                SET 'execution.checkpointing.interval' = '1s';
                SET 'rest.bind-port' = '0';
                SET 'rest.bind-address' = '127.0.0.1';
                SET 'jobmanager.bind-host' = '127.0.0.1';
                SET 'taskmanager.bind-host' = '127.0.0.1';
                CREATE TABLE numbers (n INT) WITH ('connector' = 'kafka', 'topic' = 'flink-in', 'properties.bootstrap.servers' = '%1$s',
                  'format' = 'json', 'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset');
                CREATE TABLE squares (n INT) WITH ('connector' = 'kafka', 'topic' = 'flink-out', 'properties.bootstrap.servers' = '%1$s',
                  'format' = 'json', 'sink.delivery-guarantee' = 'at-least-once');
                INSERT INTO squares SELECT n * n FROM numbers;
                """.formatted(weir.kafka()));
        Path flink = Minio.engine("flink");
        List<Object> command = new ArrayList<>(List.of(
                flink.resolve("bin/sql-client.sh"),
                "--library",
                Minio.engine("kafka").resolve("flink").toUri(),
                "--history",
                folder.resolve("history"),
                "--file",
                script));
        command.addAll(List.of(
                "-Dsql-gateway.endpoint.rest.address=127.0.0.1", "-Dsql-gateway.endpoint.rest.bind-address=127.0.0.1"));
        ProcessBuilder client = program(folder.resolve("flink"), command.toArray());
        client.environment()
                .putAll(Map.of(
                        "FLINK_HOME",
                        flink.toString(),
                        "FLINK_LOG_DIR",
                        folder.toString(),
                        "JDK_JAVA_OPTIONS",
                        Cli.QUICK_START));

        assertThat(run(client)).doesNotContain("[ERROR]");
        assertThat(kafka.values("flink-out")).containsExactlyInAnyOrder("{\"n\":1}", "{\"n\":4}", "{\"n\":9}");
    }

    @Test
    void connectCopiesAFileThroughATopic() throws Exception {
        Path in = Files.writeString(folder.resolve("in.txt"), "one\ntwo\n");
        Path out = folder.resolve("out.txt");
        Path source = Files.writeString(
                folder.resolve("source.properties"),
                "name=in\nconnector.class=FileStreamSource\ntopic=connect\nfile=" + in);
        Path sink = Files.writeString(
                folder.resolve("sink.properties"),
                "name=out\nconnector.class=FileStreamSink\ntopics=connect\nfile=" + out);
        Process connect = KafkaPrograms.connect(folder, kafka, List.of(source, sink));
        try {
            Wait.until(
                    "the lines are copied",
                    () -> !connect.isAlive()
                            || (Files.exists(out) && Files.readAllLines(out).size() >= 2));
            assertThat(Files.readAllLines(out)).containsExactlyInAnyOrder("one", "two");
        } finally {
            Programs.kill(connect);
        }
    }

    @Test
    void streamsCountsWordsAndRestoresItsStateFromWeir() throws Exception {
        kafka.create("counts", 1);
        for (int round = 1; round <= 2; round++) {
            send("lines", "to be or", "not to be");
            Process streams = java(
                            folder.resolve("streams"),
                            resource("WordCount.java"),
                            weir.kafka(),
                            folder.resolve("state-" + round))
                    .start();
            try (Admin admin = kafka.admin()) {
                Map<String, String> expected =
                        Map.of("to", "" + 2 * round, "be", "" + 2 * round, "or", "" + round, "not", "" + round);
                Wait.until(
                        "the counts are right",
                        Duration.ofMillis(500),
                        () -> kafka.read("counts").stream()
                                .collect(Collectors.toMap(
                                        ConsumerRecord::key, ConsumerRecord::value, (earlier, later) -> later))
                                .equals(expected));
                streams.toHandle().destroy();
                streams.waitFor();
                // Streams does not leave its group, and the next would wait for the session to end.
                admin.removeMembersFromConsumerGroup("word-count", new RemoveMembersFromConsumerGroupOptions())
                        .all()
                        .get();
            } finally {
                Programs.kill(streams);
            }
        }
    }
}
