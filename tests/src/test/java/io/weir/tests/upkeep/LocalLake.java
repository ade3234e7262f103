package io.weir.tests.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.weir.job.DeclaredTopics;
import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.layout.Layout;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.Compaction;
import io.weir.server.kafka.group.CoordinatorClient;
import io.weir.server.upkeep.UpkeepService;
import io.weir.sinks.delivery.DeliveryService;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.iceberg.TableFileListing;
import io.weir.sql.table.LakeTables;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Wait;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.UpkeepHost;
import io.weir.upkeep.UpkeepScheduler;
import io.weir.upkeep.UpkeepSettings;
import io.weir.upkeep.erasure.Erasure;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.expressions.Expressions;

/** One topic with the real owner, writers and committer, in this JVM, under a clock that the test moves. */
final class LocalLake implements AutoCloseable {
    static final String TOPIC = "t";

    /** Runs a commit to its end or to its first failure. */
    private static final Scheduler AT_ONCE = new InlineScheduler(false);

    final Path folder;
    final Store store;
    Lake lake;
    volatile Instant now = Instant.parse("2026-03-01T10:00:00Z");
    final InstantSource clock = () -> now;

    /** Sees each call of the store as its method and first argument, and fails it by returning true. */
    volatile Predicate<String> fails = call -> false;

    TopicOwner owner;
    UpkeepScheduler upkeepScheduler;
    CommitListener listener = topic -> {};
    private DeliveryService deliveries;
    private Server server;
    private long published;
    private final ReadWriteLock calls = new ReentrantReadWriteLock();
    private volatile Thread closedBy;
    private final UpkeepHost host = new UpkeepHost() {
        @Override
        public void commitSoon() {}

        @Override
        public void forgetDeliveries(String topic) {
            if (deliveries != null) {
                deliveries.restart(topic).join();
            }
        }
    };

    /** Takes the YAML of the topic, on one line. */
    LocalLake(Path folder, String topic) throws IOException {
        this.folder = folder;
        Store real = new FolderStore(folder.resolve("lake"));
        this.store = (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    if (arguments != null && fails.test(method.getName() + " " + arguments[0])) {
                        throw new IOException("the store failed");
                    }
                    calls.readLock().lock();
                    try {
                        if (closedBy != null && closedBy != Thread.currentThread()) {
                            throw new IOException("the process has ended");
                        }
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    } finally {
                        calls.readLock().unlock();
                    }
                });
        start(topic);
    }

    /** Starts as a new job does. */
    void start(String topic) throws IOException {
        stop();
        closedBy = null;
        lake = new Lake(store);
        fails = call -> false;
        Files.writeString(config(), "lake: ./lake\ntopics:\n  " + TOPIC + ": " + topic + "\n");
        Config config = ConfigFile.load(config(), Map.of());
        String id = UUID.randomUUID().toString();
        long run = lake.runs().join(lake.runs().next(id, now));
        new DeclaredTopics(id, config.declaration(), config.registry()).store(lake);
        owner = TopicOwner.claim(
                new OwnerContext(
                        lake,
                        run,
                        new NodeAddress("", "", 0),
                        Limits.DEFAULTS,
                        Duration.ofDays(1),
                        clock,
                        Scheduler.threads("test-log"),
                        name -> {}),
                lake.topics().latest(TOPIC).orElseThrow());
        upkeepScheduler =
                new UpkeepScheduler(lake, () -> new UpkeepSettings(config.compaction(), 1), listener, host, clock);
    }

    /** Commits messages numbered {@code n}, spread over the partitions. Every fifth has a {@code v} that is no number. */
    void commit(int messages) throws Exception {
        for (int count = 0; count < messages; count++) {
            long n = published++;
            String payload = "{\"n\":" + n + ",\"v\":" + (n % 5 == 4 ? "\"x\"" : n % 3) + "}";
            BatchBuilder batch = new BatchBuilder((int) (n % owner.definition().partitions()), 0)
                    .add(
                            n % 3 == 0 ? null : ("k" + n).getBytes(UTF_8),
                            n % 4 == 0 ? Map.of() : Map.of("via", "h" + n),
                            payload.getBytes(UTF_8));
            now = now.plusMillis(n % 3 / 2);
            owner.append(List.of(batch), null).get();
        }
        commit();
    }

    /** Returns its offset. */
    long publish(int partition, String key, String payload) throws Exception {
        BatchBuilder batch = new BatchBuilder(partition, 0)
                .add(key == null ? null : key.getBytes(UTF_8), Map.of(), payload.getBytes(UTF_8));
        return ((AppendResult.Stored) owner.append(List.of(batch), null).get()).firstOffsets()[0];
    }

    /** Into its key's partition. */
    long publish(String key, String payload) throws Exception {
        return publish(partitionOf(key), key, payload);
    }

    int partitionOf(String key) {
        return new MessageSlices()
                .set(key.getBytes(UTF_8), new byte[0], new byte[0])
                .partitionOfKey(owner.definition().partitions());
    }

    /** Commits all that is published. */
    void commit() throws Exception {
        try (Stager stager = new Stager(lake, TableFiles::new, 1 << 20);
                Committer committer = new Committer(lake, AT_ONCE, clock, Duration.ofDays(1), listener)) {
            // What an earlier owner left in the log is read back on another thread.
            for (long entries =
                            lake.decisions(TOPIC).last().orElseThrow().mark().entries();
                    entries < owner.head().mark().entries(); ) {
                for (TopicBatch batch : owner.poll()) {
                    stager.write(batch);
                    entries = batch.mark().entries();
                }
            }
            stager.seal().forEach(committer::submit);
        }
    }

    TopicUpkeep upkeep() {
        return new TopicUpkeep(
                lake, owner, () -> new UpkeepSettings(Compaction.DEFAULT, 1), listener, host, clock, AT_ONCE);
    }

    /** The address of the owner's services for upkeep and subscribers. */
    String server() throws IOException {
        if (server == null) {
            OwnerLookup owners = topic -> CompletableFuture.completedFuture(owner);
            deliveries = new DeliveryService(lake, owners, null);
            server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .addService(deliveries.service((anyTopic, anyGroup, offsets) -> Optional.empty()))
                    .addService(new UpkeepService(
                            lake, owners, upkeepScheduler, deliveries, new CoordinatorClient(lake, null)))
                    .build()
                    .start();
        }
        return "127.0.0.1:" + server.getPort();
    }

    Cli cli(String... arguments) throws IOException {
        return Cli.inProcess(
                "",
                Stream.concat(Stream.of(arguments), Stream.of("--server", server()))
                        .toArray(String[]::new));
    }

    /** Runs {@code weir erase}, and meanwhile does what a job would. A failure of that work is thrown, and leaves the command waiting. */
    Cli erase(String... arguments) throws Exception {
        String[] command = Stream.concat(Stream.of("erase", TOPIC, "--server", server()), Stream.of(arguments))
                .toArray(String[]::new);
        CompletableFuture<Cli> cli =
                CompletableFuture.supplyAsync(() -> Cli.inProcess("", command), Scheduler.threads("test-erase"));
        Wait.until("the erasure ends", Duration.ofMillis(5), () -> {
            finishErasures();
            return cli.isDone();
        });
        return cli.get();
    }

    void finishErasures() throws Exception {
        while (upkeepScheduler.upkeepOf(owner).advanceErasures(() -> {}) != Erasure.Stage.DONE) {
            commit();
        }
    }

    long commits() throws IOException {
        return lake.manifests(TOPIC).lastNumber();
    }

    /** The files that SQL reads for a table. */
    List<Path> listed(String table) throws IOException {
        return TableFileListing.of(
                        store, new LakeTables(store).find(TOPIC, table).orElseThrow(), Expressions.alwaysTrue())
                .files()
                .stream()
                .map(file -> path(file.path()))
                .toList();
    }

    /** Also once Iceberg has caught up, and no file is retired twice. */
    void assertSound() throws IOException {
        new IcebergTables(store).committed(TOPIC);
        Committed committed = new Committed(store, TOPIC);
        committed.assertFilesAreExactlyThoseListed();
        assertThat(committed.manifests().stream().flatMap(manifest -> manifest.removed().stream()))
                .doesNotHaveDuplicates();
    }

    Path config() {
        return folder.resolve("weir.yaml");
    }

    /** From the topic's folder. */
    Path path(String path) {
        return folder.resolve("lake/topics/" + TOPIC).resolve(path);
    }

    /** The files below one of the topic's folders. */
    List<Path> files(String path) throws IOException {
        return store.list(Layout.topic(TOPIC) + "/" + path).stream()
                .map(entry -> folder.resolve("lake").resolve(entry.path()))
                .toList();
    }

    Cli repair(String... more) {
        return Cli.inProcess(
                "",
                Stream.concat(Stream.of("repair", "-c", config().toString()), Stream.of(more))
                        .toArray(String[]::new));
    }

    Cli verify() {
        return Cli.inProcess("", "verify", "-c", config().toString());
    }

    /** Background work ends here as it does with a process, or it would write to a folder that the test is deleting. */
    @Override
    public void close() {
        stop();
        calls.writeLock().lock();
        closedBy = Thread.currentThread();
        calls.writeLock().unlock();
    }

    private void stop() {
        if (server != null) {
            deliveries.close();
            server.shutdownNow();
            server = null;
        }
        if (owner != null) {
            upkeepScheduler.close();
            owner.close();
        }
    }
}
