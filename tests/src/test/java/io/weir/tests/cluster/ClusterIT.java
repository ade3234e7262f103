package io.weir.tests.cluster;

import static io.weir.tests.cluster.LocalCluster.JOB_MANAGER;
import static io.weir.tests.cluster.LocalCluster.TASK_MANAGERS;
import static io.weir.tests.cluster.LocalCluster.poll;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.grpc.Status;
import io.weir.api.Subscriber;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.lake.Lake;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.Minio;
import io.weir.lake.store.S3Proxy;
import io.weir.lake.store.S3Proxy.Action;
import io.weir.lake.store.S3Proxy.Fate;
import io.weir.lake.store.Store;
import io.weir.tests.kafka.KafkaClients;
import io.weir.tests.kafka.VerifiedTraffic;
import io.weir.tests.support.Certificate;
import io.weir.tests.support.Cli;
import io.weir.tests.support.LiveHeap;
import io.weir.tests.support.Ports;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Faults on a real cluster, with tokens and TLS. Publishers and groups work through an agent during all of them, and at
 * the end every message is checked. Each case first restores what it needs, so any can run alone. Those that replace
 * the job come last only to save that time.
 */
@Tag("engines")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterIT {
    private static final int LATE = Order.DEFAULT + 1;
    private static final String TOKEN = "token-for-every-topic";
    private static final String NARROW_TOKEN = "token-for-one-topic";
    private static final String DECLARED = "declared";
    private static final String CREATED = "created";
    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    private static final String TOPICS = """
            topics:
              declared:
                partitions: 2
                views:
                  numbers:
                    required: true
                    columns: [{name: n, type: long}]
              verified: %s
              # Topics are dealt out in turn, and the one that is created must not go to the reader of the first.
              wide: {}
            """.formatted(VerifiedTraffic.TOPIC_YAML);

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final List<Traffic> traffic = new ArrayList<>();
    private Path folder;
    private LocalCluster cluster;
    private S3Proxy s3;
    private Lake lake;
    private Certificate tls;
    private String lineOfKey;
    private WeirProcess agent;
    private String job;
    private String usualJob;
    private boolean applicationMode;
    private String oldSavepoint;

    @BeforeAll
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path temporary) throws Exception {
        folder = temporary;
        cluster = closeLater(new LocalCluster(folder.resolve("cluster")));
        cluster.script("start").success();
        s3 = closeLater(new S3Proxy(cluster.s3Port()));
        lake = closeLater(new Lake(
                Minio.location("http://127.0.0.1:" + cluster.s3Port(), "weir").open()));
        tls = Certificate.create(folder);
        lineOfKey = Files.readAllLines(tls.key()).get(1);
        agent = closeLater(new WeirProcess(folder.resolve("agent"), "agent", lakeAndDoor()))
                .withKafka()
                .start();
        submitUsualJob();
        for (String topic : List.of(DECLARED, CREATED)) {
            traffic.add(closeLater(new Traffic(client(agent.server(), TOKEN), topic)));
        }
        awaitFlow();
        oldSavepoint = cluster.savepoint(job);
    }

    private <T extends AutoCloseable> T closeLater(T thing) {
        started.push(thing);
        return thing;
    }

    private void submitUsualJob() throws Exception {
        job = cluster.submit(config(2, 2));
        usualJob = job;
    }

    @BeforeEach
    void restoreSessionCluster() throws Exception {
        s3.heal();
        if (applicationMode) {
            cluster.script("stop", JOB_MANAGER).success();
            cluster.script("start").success();
            applicationMode = false;
            failOver("a new session cluster", this::submitUsualJob);
        }
        traffic.forEach(Traffic::takeLongestPause);
    }

    /** It has a reader on each task manager, and leaves a slot free on each. */
    private void restoreUsualJob() throws Exception {
        // A failover can leave both readers on one.
        if (!job.equals(usualJob) || !cluster.hostsOfReaders(job).containsAll(TASK_MANAGERS)) {
            cluster.cancel(job);
            cluster.awaitState(job, "CANCELED");
            failOver("the usual job", this::submitUsualJob);
        }
    }

    @AfterAll
    void checkAllThatHappened() throws Exception {
        try {
            s3.heal();
            everyAcknowledgedMessageIsThereOnceAndInOrder();
            cluster.pages().forEach(this::assertNoSecret);
            aCancelledJobLeavesNoThreads();
            logsAndTheLakeHoldNoSecret();
        } finally {
            closeAll();
        }
    }

    private void closeAll() throws Exception {
        if (!started.isEmpty()) {
            try (AutoCloseable earliest = started.pollLast()) {
                closeAll();
            }
        }
    }

    private String lakeAndDoor() {
        return Minio.yaml(s3.endpoint(), "weir") + tls.yaml() + """
                auth:
                  tokens:
                    - {token: %s, publish: ["*"], subscribe: ["*"]}
                    - {token: %s, publish: [%s]}
                """.formatted(TOKEN, NARROW_TOKEN, DECLARED);
    }

    /** Both task managers are given the same ports, so one of them must find others. */
    private Path config(int ingest, int write) throws IOException {
        return write(lakeAndDoor() + TOPICS + """
                commit_interval: 4s
                parallelism: {ingest: %d, write: %d}
                listen: {grpc: %d, http: %d}
                """.formatted(ingest, write, Ports.free(), Ports.free()));
    }

    private Path write(String yaml) throws IOException {
        return Files.writeString(folder.resolve("weir.yaml"), yaml);
    }

    private WeirClient client(String server, String token) throws IOException {
        return WeirClient.builder(server).token(token).tls(tls.certificate()).build();
    }

    private NodeAddress owner(String topic) throws IOException {
        return lake.decisions(topic).last().orElseThrow().door();
    }

    private void awaitFlow() throws Exception {
        for (Traffic topic : traffic) {
            topic.awaitFlow();
        }
    }

    private void awaitFlowAfter(String fault) throws Exception {
        awaitFlow();
        Duration pause = traffic.stream()
                .map(Traffic::takeLongestPause)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        System.out.printf(Locale.ROOT, "%s: publishing paused for %.1f s%n", fault, pause.toMillis() / 1000.0);
    }

    /** Runs a fault after which each topic must have a new owner. */
    private void failOver(String name, Fault fault) throws Exception {
        Map<String, Long> epochs = Map.of(DECLARED, epoch(DECLARED), CREATED, epoch(CREATED));
        fault.happen();
        for (String topic : epochs.keySet()) {
            poll("topic " + topic + " has a new owner", () -> epoch(topic) > epochs.get(topic));
        }
        awaitFlowAfter(name);
    }

    private long epoch(String topic) throws IOException {
        return lake.decisions(topic).last().orElseThrow().epoch();
    }

    private interface Fault {
        void happen() throws Exception;
    }

    @Test
    void topicsSpreadOverTaskManagersAndAnyDoorServesThemWithTheRightToken() throws Exception {
        restoreUsualJob();
        assertThat(cluster.hostsOfReaders(job)).containsExactlyInAnyOrderElementsOf(TASK_MANAGERS);
        assertThat(owner(CREATED).id()).isNotEqualTo(owner(DECLARED).id());
        String otherDoor = "127.0.0.1:" + owner(DECLARED).port();
        for (String server : List.of(agent.server(), otherDoor)) {
            try (WeirClient right = client(server, TOKEN);
                    WeirClient narrow = client(server, NARROW_TOKEN);
                    WeirClient unknown = client(server, "another-token");
                    WeirClient none =
                            WeirClient.builder(server).tls(tls.certificate()).build();
                    WeirClient plain = WeirClient.builder(server).token(TOKEN).build()) {
                CountDownLatch delivered = new CountDownLatch(1);
                try (Subscriber subscriber =
                        right.subscriber(CREATED).connectTimeout(TIMEOUT).start(message -> delivered.countDown())) {
                    assertThat(delivered.await(2, TimeUnit.MINUTES)).isTrue();
                }
                right.publisher(CREATED).connectTimeout(TIMEOUT).open().close();
                narrow.publisher(DECLARED).connectTimeout(TIMEOUT).open().close();
                assertRefused(
                        () -> narrow.publisher(CREATED).connectTimeout(TIMEOUT).open(), Status.Code.PERMISSION_DENIED);
                assertRefused(
                        () -> narrow.subscriber(DECLARED)
                                .connectTimeout(TIMEOUT)
                                .open(),
                        Status.Code.PERMISSION_DENIED);
                assertRefused(
                        () -> unknown.publisher(CREATED).connectTimeout(TIMEOUT).open(), Status.Code.UNAUTHENTICATED);
                assertRefused(
                        () -> none.subscriber(CREATED).connectTimeout(TIMEOUT).open(), Status.Code.UNAUTHENTICATED);
                assertRefused(
                        () -> plain.publisher(CREATED)
                                .connectTimeout(Duration.ofMillis(500))
                                .open(),
                        Status.Code.UNAVAILABLE);
            }
        }
    }

    private static void assertRefused(Fault call, Status.Code code) {
        assertThatExceptionOfType(WeirException.class)
                .isThrownBy(call::happen)
                .extracting(WeirException::code)
                .isEqualTo(code);
    }

    @Test
    void eitherTaskManagerIsKilledUnderKafkasClientsToo() throws Exception {
        restoreUsualJob();
        try (VerifiedTraffic kafka = new VerifiedTraffic(
                folder.resolve("kafka"), KafkaClients.secure(agent.kafka(), TOKEN, tls), "verified", 100)) {
            for (String victim : TASK_MANAGERS) {
                kafka.awaitFlow();
                assertThat(cluster.hostsOfReaders(job)).contains(victim);
                kafka.replaceConsumer(false);
                failOver("kill -9 of " + victim, () -> cluster.signal(victim, "KILL"));
                poll("Flink misses it", () -> !cluster.registeredTaskManagers().contains(victim));
                cluster.script("start", victim).success();
            }
            kafka.awaitFlow();
            kafka.finish(lake.store());
        }
    }

    @Test
    void aTaskManagerIsFrozenAndWakesAfterItsReplacement() throws Exception {
        restoreUsualJob();
        String sleeper = cluster.hostsOfReaders(job).get(0);
        try {
            failOver("a frozen task manager", () -> cluster.signal(sleeper, "STOP"));
        } finally {
            cluster.signal(sleeper, "CONT");
        }
        poll("it is back", () -> cluster.registeredTaskManagers().contains(sleeper));
        awaitFlowAfter("its waking");
    }

    /** The sleeps are the fault: each outlasts the client's retries and time-outs. */
    @Test
    void s3IsAwayForAMinute() throws Exception {
        s3.behave(request -> new Fate(Duration.ZERO, Action.DROP));
        Thread.sleep(30_000);
        s3.behave(request -> new Fate(Duration.ofMinutes(1), Action.DROP));
        Thread.sleep(30_000);
        s3.heal();
        awaitFlowAfter("S3 closing connections for 30 s, then silent for 30 s");
    }

    @Test
    void s3IsSlowAndFails() throws Exception {
        Random random = new Random(1);
        List<Action> faults = List.of(Action.REFUSE, Action.DROP, Action.LOSE_REPLY);
        s3.behave(request -> new Fate(
                Duration.ofMillis(random.nextInt(10) == 0 ? 1000 : random.nextInt(50)),
                random.nextInt(4) == 0 ? faults.get(random.nextInt(faults.size())) : Action.PASS));
        awaitFlowAfter("one S3 request in four failing, and one in ten taking 1 s");
    }

    @Test
    void publishersThatOutrunTheStoreAreHeldBack() throws Exception {
        int failures = cluster.failures(job).size();
        try (Flood flood = new Flood(client(agent.server(), TOKEN), "flood")) {
            s3.behave(request -> request.writesLog() && request.target().endsWith(".log")
                    ? new Fate(Duration.ofSeconds(10), Action.PASS)
                    : Fate.PASS);
            flood.publishUntilHeldBack();
            for (long pid :
                    List.of(cluster.pid(TASK_MANAGERS.get(0)), cluster.pid(TASK_MANAGERS.get(1)), agent.pid())) {
                long live = LiveHeap.bytes(pid) >> 20;
                System.out.printf("%d MiB offered to a stalled store: %d MiB of live heap%n", Flood.MEBIBYTES, live);
                assertThat(live).isLessThan(Flood.MEBIBYTES / 2);
            }
            s3.heal();
        }
        awaitFlowAfter("a flood, while each write of the log takes 10 s");
        assertThat(cluster.failures(job)).hasSize(failures);
    }

    @Test
    void aSecondJobEndsTheFirstForGood() throws Exception {
        restoreUsualJob();
        String first = job;
        long run = lake.runs().last();
        failOver("a second job", this::submitUsualJob);
        cluster.awaitState(first, "FAILED");
        assertThat(cluster.failures(first).get(0))
                .contains("has taken over this lake, so this one (run " + run + ") stops for good");
        assertThat(cluster.state(job)).isEqualTo("RUNNING");
    }

    @Test
    @Order(LATE)
    void theJobIsRescaledUpFromASavepointOnS3() throws Exception {
        failOver("a stop, and a start with more tasks", () -> {
            String savepoint = cluster.stopWithSavepoint(job);
            assertThat(savepoint).startsWith(LocalCluster.SAVEPOINTS);
            try (Store savepoints = Minio.location("http://127.0.0.1:" + cluster.s3Port(), "savepoints")
                    .open()) {
                assertThat(savepoints.exists(savepoint.substring(savepoint.lastIndexOf('/') + 1) + "/_metadata"))
                        .isTrue();
            }
            job = cluster.submit(config(3, 4), "-s", savepoint);
        });
        assertThat(cluster.get("/jobs/" + job + "/checkpoints")
                        .at("/latest/restored/external_path")
                        .asText())
                .startsWith(LocalCluster.SAVEPOINTS);
        assertThat(cluster.hostsOfReaders(job)).hasSize(3);
    }

    @Test
    @Order(LATE + 1)
    void theJobIsRescaledDownFromAnOldSavepoint() throws Exception {
        failOver("a cancel, and a start with fewer tasks from an old savepoint", () -> {
            cluster.cancel(job);
            cluster.awaitState(job, "CANCELED");
            job = cluster.submit(config(1, 1), "-s", oldSavepoint);
        });
        assertThat(cluster.get("/jobs/" + job + "/checkpoints")
                        .at("/counts/restored")
                        .asInt())
                .isPositive();
        assertThat(cluster.hostsOfReaders(job)).hasSize(1);
    }

    @Test
    void theShippedSettingsLeaveMemoryForABatchQuery() throws Exception {
        restoreUsualJob();
        assertThat(cluster.batchQuery(
                        "SELECT k, sum(n) FROM (VALUES ('a', 20), ('b', 1), ('a', 22)) t(k, n) GROUP BY k"))
                .containsPattern("a \\| +42 \\|");
    }

    @Test
    void aMistakeInTheConfigurationIsOneLine() throws Exception {
        Path config = write("lake: ./lake\ncomit_interval: 1s\n");
        Cli refused = cluster.run(config);
        assertThat(refused.exitCode()).isNotZero();
        assertThat(refused.err()).contains("weir.yaml:2:", "commit_interval").doesNotContain("Exception");
    }

    @Test
    void aFolderThatIsNotSharedIsRefused() throws Exception {
        restoreUsualJob();
        // The one path leads to another folder in each process.
        String unshared = cluster.submit(write("lake: /proc/self/cwd/lake\nlisten: {grpc: 0, http: 0}\n"));
        cluster.awaitState(unshared, "FAILED");
        assertThat(cluster.failures(unshared).get(0)).contains("is not the same on every machine of this job");
    }

    @Test
    @Order(LATE + 2)
    void theJobManagerIsKilledAndComesBackInApplicationModeWithNoState() throws Exception {
        // The pages of all jobs so far go with the job manager.
        cluster.pages().forEach(this::assertNoSecret);
        failOver("kill -9 of the job manager", () -> {
            cluster.signal(JOB_MANAGER, "KILL");
            cluster.script("stop", JOB_MANAGER).success();
            applicationMode = true;
            cluster.script("application", config(2, 2).toString()).success();
        });
        job = cluster.get("/jobs").at("/jobs/0/id").asText();
        cluster.pages().forEach(this::assertNoSecret);
    }

    private void everyAcknowledgedMessageIsThereOnceAndInOrder() throws Exception {
        for (Traffic topic : traffic) {
            topic.assertNothingWentWrong(lake.store());
        }
    }

    private void aCancelledJobLeavesNoThreads() throws Exception {
        assertThat(threadsOfTheJob()).isNotEmpty();
        cluster.cancel(job);
        poll("the job's threads have ended", () -> threadsOfTheJob().isEmpty());
        for (String taskManager : TASK_MANAGERS) {
            assertThat(Files.readAllLines(cluster.logs().resolve(taskManager + ".out")))
                    .filteredOn(line -> line.contains("closed classloader") || line.contains("NoClassDefFoundError"))
                    .isEmpty();
        }
    }

    private List<String> threadsOfTheJob() throws Exception {
        List<String> threads = new ArrayList<>();
        for (String taskManager : TASK_MANAGERS) {
            threads.addAll(cluster.threads(taskManager));
        }
        return threads.stream()
                .filter(Pattern.compile("^(weir|grpc|sdk|idle-connection|Scheduler-|Connector-)")
                        .asPredicate())
                .toList();
    }

    private void logsAndTheLakeHoldNoSecret() throws Exception {
        try (Stream<Path> logs = Stream.concat(
                Files.list(cluster.logs()), Files.list(agent.folder().resolve("logs")))) {
            for (Path log : logs.toList()) {
                assertNoSecret(log.toString(), Files.readString(log, ISO_8859_1));
            }
        }
        assertNoSecret("the agent's standard error", agent.err());
        List<String> paths = Stream.concat(lake.store().list("_weir").stream(), lake.store().list("topics").stream())
                .map(Store.Entry::path)
                .filter(path -> !path.contains("/flood/"))
                .toList();
        assertThat(paths).isNotEmpty();
        lake.store().readAll(paths).forEach(bytes -> assertNoSecret("the lake", new String(bytes, ISO_8859_1)));
    }

    private void assertNoSecret(String place, String text) {
        assertThat(Stream.of(TOKEN, NARROW_TOKEN, Minio.ACCESS_KEY, Minio.SECRET_KEY, lineOfKey)
                        .filter(text::contains))
                .as("secrets in %s", place)
                .isEmpty();
    }
}
