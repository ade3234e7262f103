package io.weir.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.Lake;
import io.weir.lake.store.Minio;
import io.weir.tests.query.Trino;
import io.weir.tests.support.Certificate;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Load;
import io.weir.tests.support.Ports;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** A job in application mode, with ZooKeeper, is changed under load, and then loses its job manager. */
@Tag("engines")
@Tag("long")
class HighAvailabilityIT {
    private static final String TOKENS = """
            auth:
              tokens:
                - {token: root, admin: ["*"], publish: ["*"]}
                - {token: %s, publish: ["*"]}
            """;
    private static final String SUBMITTED = """
            topics:
              load:
                views:
                  numbers: {columns: [{name: n, type: long}]}
              strict:
                views:
                  numbers: {required: true, on_error: fail, columns: [{name: n, type: long}]}
            """;
    private static final String APPLIED = """
            topics:
              added: {partitions: 1}
              load:
                views:
                  numbers: {version: 2, backfill: true, columns: [{name: n, type: double}]}
                  keys: {backfill: true, columns: [{name: key, type: string}]}
              strict:
                views:
                  numbers: {required: true, columns: [{name: n, type: long}]}
            """;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void changesNeedNoRestartAndOutliveTheJobManager() throws Exception {
        Certificate first = Certificate.create(Files.createDirectories(folder.resolve("first")));
        Certificate second = Certificate.create(Files.createDirectories(folder.resolve("second")));
        Path trusted = Files.writeString(
                folder.resolve("ca.pem"),
                Files.readString(first.certificate()) + Files.readString(second.certificate()));
        Process zooKeeper = null;
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (LocalCluster cluster = new LocalCluster(folder.resolve("cluster"))) {
            cluster.script("start", "minio").success();
            zooKeeper = startZooKeeper(folder.resolve("cluster/conf/config.yaml"));
            String endpoint = "http://127.0.0.1:" + cluster.s3Port();
            String lake = Minio.yaml(endpoint, "weir");
            String shared = lake + first.copyTo(folder.resolve("tls")).yaml()
                    + "commit_interval: 2s\nparallelism: {ingest: 2, write: 2}\n";
            Path file = Files.writeString(
                    folder.resolve("weir.yaml"),
                    shared + TOKENS.formatted("old") + SUBMITTED + "listen: {grpc: 0, http: 0}");
            cluster.script("application", file.toString()).success();
            cluster.script("start", "taskmanager-1", "taskmanager-2").success();
            try (WeirProcess agent = new WeirProcess(folder.resolve("agent"), "agent", shared + TOKENS.formatted("old"))
                            .start();
                    WeirProcess catalog = new WeirProcess(
                                    folder.resolve("catalog"), "agent", lake + TOKENS.formatted("old"))
                            .start();
                    Trino trino = new Trino(
                            folder.resolve("trino"),
                            Map.of(
                                    "weir",
                                    Trino.catalogOf(catalog) + Trino.s3(endpoint)
                                            + "iceberg.rest-catalog.security=OAUTH2\niceberg.rest-catalog.oauth2.token=root\n"));
                    Load load = new Load(
                            WeirClient.builder(agent.server())
                                    .token("root")
                                    .tls(trusted)
                                    .build(),
                            "load",
                            1,
                            Duration.ofMillis(100))) {
                Door door = new Door(agent, trusted);
                door.as("root", "{\"n\":1}\n".repeat(60_000), "publish", "load", "--wait")
                        .success();
                assertThat(door.as("old", "{\"n\":\"ten\"}", "publish", "strict", "--wait")
                                .err())
                        .contains("is held");
                door.as("root", "", "wait", "load", "numbers", "--until", "now").success();
                String job = cluster.get("/jobs").at("/jobs/0/id").asText();
                List<String> failures = cluster.failures(job);
                AtomicBoolean done = new AtomicBoolean();
                Future<List<Long>> counts = thread.submit(() -> countUntil(done, trino));
                trino.query("weir", "SELECT count(*) FROM load.numbers");

                second.copyTo(folder.resolve("tls"));
                agent.configure(shared + TOKENS.formatted("new") + APPLIED);
                assertThat(door.as("root", "", "apply", "-c", agent.config().toString())
                                .success())
                        .contains("topic added: new", "tokens: 1 added");
                LocalCluster.poll(
                        "the new version has the name",
                        () -> trino.query("weir", "SELECT typeof(n) FROM load.numbers LIMIT 1")
                                .contains("double"));
                assertChangesHold(door, second);
                done.set(true);
                assertThat(counts.get()).hasSizeGreaterThan(1).isSorted();
                assertThat(cluster.failures(job)).isEqualTo(failures);
                assertThat(load.duplicates()).isZero();

                replaceJobManager(cluster, endpoint, file);
                assertChangesHold(door, second);
                long total = 60_000 + load.finish();
                door.as("root", "", "wait", "load", "numbers", "--until", "now").success();
                assertThat(trino.query("weir", "SELECT count(*) FROM load.numbers"))
                        .containsExactly(Long.toString(total));
                assertThat(cluster.logs().resolve("jobmanager.out"))
                        .content()
                        .contains("ignores its file", "lower than the lake's");
            }
        } finally {
            thread.shutdownNow();
            if (zooKeeper != null) {
                zooKeeper.destroyForcibly().waitFor();
            }
        }
    }

    private static List<Long> countUntil(AtomicBoolean done, Trino trino) throws Exception {
        List<Long> seen = new ArrayList<>();
        for (boolean last = false; !last; Thread.sleep(200)) {
            last = done.get();
            seen.add(Long.parseLong(
                    trino.query("weir", "SELECT count(*) FROM load.numbers").get(0)));
        }
        return seen;
    }

    private static void replaceJobManager(LocalCluster cluster, String endpoint, Path file) throws Exception {
        cluster.signal(LocalCluster.JOB_MANAGER, "KILL");
        cluster.script("stop", LocalCluster.JOB_MANAGER).success();
        try (Lake stored = new Lake(Minio.location(endpoint, "weir").open())) {
            long epoch = stored.decisions("load").last().orElseThrow().epoch();
            cluster.script("application", file.toString()).success();
            LocalCluster.poll(
                    "the topic has a new owner",
                    () -> stored.decisions("load").last().orElseThrow().epoch() > epoch);
            assertThat(stored.runs().last())
                    .as("Flink has recovered the old job")
                    .isOne();
        }
    }

    private static void assertChangesHold(Door door, Certificate renewed) {
        door.as("new", "{\"n\":\"eleven\"}", "publish", "strict", "--wait").success();
        assertThat(door.as("old", "{}", "publish", "added").err()).contains("not one of this Weir's");
        door.as("root", "", "wait", "load", "keys", "--until", "now", "--timeout", "3m")
                .success();
        assertThat(new Door(door.agent(), renewed.certificate())
                        .as("root", "", "apply", "-c", door.agent().config().toString(), "--dry-run")
                        .success())
                .endsWith("nothing to apply\n");
    }

    /** Flink's own jar has the server too. */
    private Process startZooKeeper(Path flinkSettings) throws IOException {
        int port = Ports.free();
        Files.writeString(flinkSettings, """
                high-availability.type: zookeeper
                high-availability.storageDir: s3://lake/ha
                high-availability.zookeeper.quorum: 127.0.0.1:%d
                high-availability.zookeeper.client.session-timeout: 20s
                high-availability.zookeeper.client.tolerate-suspended-connections: true
                """.formatted(port), StandardOpenOption.APPEND);
        Path settings = Files.writeString(
                folder.resolve("zoo.cfg"),
                "dataDir=" + folder.resolve("zookeeper") + "\nclientPortAddress=127.0.0.1\nclientPort=" + port + "\n");
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-Xmx128m",
                        "-XX:TieredStopAtLevel=1",
                        "-Dzookeeper.admin.enableServer=false",
                        "-cp",
                        Minio.engine("flink") + "/lib/*",
                        "org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain",
                        settings.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("zookeeper.out").toFile())
                .start();
    }

    private record Door(WeirProcess agent, Path trusted) {
        Cli as(String token, String input, String... arguments) {
            return agent.cli(
                    input,
                    Stream.concat(Stream.of(arguments), Stream.of("--token", token, "--ca", trusted.toString()))
                            .toArray(String[]::new));
        }
    }
}
