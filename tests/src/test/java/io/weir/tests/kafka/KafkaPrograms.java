package io.weir.tests.kafka;

import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Programs;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** Kafka's own broker and tools, from {@code .ci/engines}. */
final class KafkaPrograms {
    private KafkaPrograms() {}

    static ProcessBuilder java(Path output, Object... arguments) {
        return javaOf("kafka", output, arguments);
    }

    /** Its log goes beside its output. */
    private static ProcessBuilder javaOf(String engine, Path output, Object... arguments) {
        List<Object> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java")));
        command.addAll(List.of(Cli.QUICK_START.split(" ")));
        command.addAll(List.of(
                "-XX:+UseSerialGC",
                "-Xmx512m",
                "-Dorg.slf4j.simpleLogger.logFile=" + output + ".log",
                "-cp",
                Minio.engine(engine) + "/libs/*"));
        command.addAll(List.of(arguments));
        return Programs.program(output, command.toArray());
    }

    /** Kafka Connect in standalone mode, with JSON and any other settings, as names and values in turn. */
    static Process connect(Path folder, KafkaClients kafka, List<Path> connectors, String... more) throws IOException {
        String json = "org.apache.kafka.connect.json.JsonConverter";
        Properties settings = kafka.settings(
                "key.converter",
                json,
                "value.converter",
                json,
                "offset.storage.file.filename",
                folder + "/offsets",
                "listeners",
                "http://127.0.0.1:" + Ports.free(),
                "plugin.discovery",
                "service_load");
        settings.putAll(kafka.settings(more));
        Stream<Object> worker = Stream.of(
                "org.apache.kafka.connect.cli.ConnectStandalone", write(folder.resolve("worker.properties"), settings));
        return javaOf(
                        "connect",
                        folder.resolve("connect"),
                        Stream.concat(worker, connectors.stream()).toArray())
                .start();
    }

    static Path write(Path file, Properties settings) throws IOException {
        try (Writer out = Files.newBufferedWriter(file)) {
            settings.store(out, null);
        }
        return file;
    }

    static Path resource(String name) throws Exception {
        return Path.of(KafkaPrograms.class.getResource(name).toURI());
    }

    /** One broker with its defaults, but for those that need three, and Weir's number of partitions. */
    static Process broker(Path folder, int port) throws Exception {
        int controller = Ports.free();
        Path settings = Files.writeString(
                folder.resolve("broker.properties"), """
                process.roles=broker,controller
                node.id=1
                controller.quorum.voters=1@127.0.0.1:%2$d
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
                log.dirs=%3$s
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                group.initial.rebalance.delay.ms=500
                num.partitions=4
                """.formatted(port, controller, folder.resolve("data")));
        Programs.run(java(
                folder.resolve("format"),
                "kafka.tools.StorageTool",
                "format",
                "--cluster-id",
                "d2Vpci10ZXN0cy1rYWZrYQ",
                "--config",
                settings));
        return java(folder.resolve("broker"), "kafka.Kafka", settings).start();
    }
}
