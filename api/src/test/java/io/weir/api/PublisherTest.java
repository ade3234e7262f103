package io.weir.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Status;
import io.weir.api.v1.PublishBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PublisherTest {
    private FaultyServer server;
    private WeirClient client;

    @BeforeEach
    void start() throws IOException {
        server = new FaultyServer();
        client = WeirClient.builder(server.address()).token("secret").build();
    }

    @AfterEach
    void stop() throws InterruptedException {
        client.close();
        server.close();
    }

    @Test
    void eachMessageGetsItsOwnVerdict() throws IOException {
        try (Publisher publisher = client.publisher("t").open()) {
            List<CompletableFuture<Verdict>> verdicts = List.of(
                    publisher.publish(utf8("a")),
                    publisher.publish(utf8("bad")),
                    publisher.publish("k", new byte[FaultyServer.MAX_MESSAGE_BYTES]),
                    publisher.publish("k", utf8("b")));
            assertThat(verdicts.stream().map(CompletableFuture::join))
                    .containsExactly(
                            new Verdict.Stored(0, 0),
                            new Verdict.Rejected("id", "is missing"),
                            new Verdict.Rejected("", "the message is larger than 1000 bytes (limits.message)"),
                            new Verdict.Stored(0, 1));
        }
        assertThat(server.stored).containsExactly("a", "k=b");
        assertThat(server.authorization).isEqualTo("Bearer secret");
    }

    @Test
    void recordsAreJsonWithIsoTimes() throws IOException {
        record Order(long id, Instant at, LocalDate day, BigDecimal total, Optional<String> note) {}
        try (Publisher publisher = client.publisher("t").open()) {
            publisher.publish(
                    new Order(7, Instant.EPOCH, LocalDate.of(2026, 3, 1), new BigDecimal("1.50"), Optional.of("é")));
        }
        assertThat(server.stored)
                .containsExactly(
                        "{\"id\":7,\"at\":\"1970-01-01T00:00:00Z\",\"day\":\"2026-03-01\",\"total\":1.50,\"note\":\"é\"}");
    }

    @Test
    void itSendsSoonUntilHalfTheWindowIsTakenAndThenOnlyFullBatches() throws Exception {
        server.holdAcks();
        try (Publisher publisher = client.publisher("t").open()) {
            for (int i = 0; i < FaultyServer.WINDOW / 2; i++) {
                publisher.publish(utf8("with no ack for the one before"));
                assertThat(server.arrived.take().getMessagesCount()).isEqualTo(1);
            }
            for (int i = 0; i < 360; i++) {
                publisher.publish(utf8("m"));
            }
            for (int i = FaultyServer.WINDOW / 2; i < FaultyServer.WINDOW; i++) {
                assertThat(server.arrived.take().getMessagesCount()).isEqualTo(FaultyServer.MAX_REQUEST_MESSAGES);
            }
            assertThat(server.arrived.poll(200, TimeUnit.MILLISECONDS)).isNull();
            server.releaseAcks();
        }
        assertThat(server.arrived).map(PublishBatch::getMessagesCount).containsExactly(50, 50, 50, 50, 50, 10);
    }

    @Test
    void randomFaultsLeaveEachThreadsMessagesOnceAndInOrder() throws Exception {
        Random random = new Random(1);
        server.onOpen = server.beforeStoring =
                server.afterStoring = () -> random.nextInt(25) == 0 ? Status.UNAVAILABLE : Status.OK;
        List<Verdict> verdicts = Collections.synchronizedList(new ArrayList<>());
        List<String> threads = List.of("a", "b", "c");
        ExecutorService pool = Executors.newCachedThreadPool();
        try (Publisher publisher = client.publisher("t").bufferBytes(100_000).open()) {
            List<Callable<Void>> work = threads.stream()
                    .<Callable<Void>>map(name -> () -> {
                        for (String payload : payloads(name)) {
                            publisher.publish(utf8(payload)).thenAccept(verdicts::add);
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> done : pool.invokeAll(work)) {
                done.get();
            }
        } finally {
            pool.shutdown();
        }
        for (String name : threads) {
            assertThat(server.stored.stream()
                            .filter(payload -> payload.startsWith(name))
                            .toList())
                    .isEqualTo(payloads(name));
        }
        assertThat(verdicts).hasSize(6000).contains(new Verdict.Duplicate());
    }

    @Test
    void itRidesOutARestartThatLostTheAcks() throws Exception {
        BlockingQueue<String> outages = new LinkedBlockingQueue<>();
        server.holdAcks();
        try (Publisher publisher = client.publisher("t").onOutage(outages::add).open()) {
            CompletableFuture<Verdict> before = publisher.publish(utf8("a"));
            server.arrived.take();
            server.close();
            assertThat(outages.take()).contains(server.address());
            CompletableFuture<Verdict> during = publisher.publish(utf8("b"));
            server.dropAcks();
            server.start();
            assertThat(before.join()).isEqualTo(new Verdict.Duplicate());
            assertThat(during.join()).isEqualTo(new Verdict.Stored(0, 1));
        }
    }

    @Test
    void aFullBufferHoldsTheCallerUntilAnAck() throws Exception {
        server.holdAcks();
        try (Publisher publisher = client.publisher("t").bufferBytes(1000).open()) {
            publisher.publish(new byte[1000]);
            ExecutorService other = Executors.newSingleThreadExecutor();
            Future<?> blocked = other.submit(() -> publisher.publish(utf8("b")));
            other.shutdown();
            assertThatThrownBy(() -> blocked.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            server.releaseAcks();
            blocked.get();
        }
        assertThat(server.stored).hasSize(2);
    }

    @Test
    void itGivesUpWithTheServersReason() throws IOException {
        Publisher publisher =
                client.publisher("t").giveUpAfter(Duration.ofMillis(300)).open();
        server.beforeStoring = () -> Status.UNAVAILABLE.withDescription("the disk is full");
        CompletableFuture<Verdict> verdict = publisher.publish(utf8("a"));
        assertThatThrownBy(publisher::flush).hasMessage("gave up after 300 ms: the disk is full");
        assertThatThrownBy(verdict::join).hasCauseInstanceOf(WeirException.class);
        assertThatThrownBy(() -> publisher.publish(utf8("b"))).isInstanceOf(WeirException.class);
        assertThatThrownBy(publisher::close).isInstanceOf(WeirException.class);
    }

    @Test
    void aFinalRefusalIsNotRetried() {
        AtomicInteger tries = new AtomicInteger();
        server.onOpen = () -> Status.NOT_FOUND.withDescription("no topic, try " + tries.incrementAndGet());
        assertThatThrownBy(() -> client.publisher("t").open())
                .isInstanceOfSatisfying(
                        WeirException.class,
                        failure -> assertThat(failure.code()).isEqualTo(Status.Code.NOT_FOUND))
                .hasMessage("no topic, try 1");
    }

    @Test
    void anAbsentServerGetsOnlyTheConnectTimeout() throws InterruptedException {
        server.close();
        assertThatThrownBy(() -> client.publisher("t")
                        .connectTimeout(Duration.ofMillis(300))
                        .open())
                .hasMessage("gave up after 300 ms: nothing is listening at " + server.address());
    }

    @Test
    void aServerThatIsStillStartingGetsMoreThanTheConnectTimeout() throws IOException {
        AtomicInteger tries = new AtomicInteger();
        server.onOpen = () -> tries.incrementAndGet() < 4 ? Status.UNAVAILABLE : Status.OK;
        client.publisher("t").connectTimeout(Duration.ofMillis(1)).open().close();
        assertThat(tries).hasValue(4);
    }

    @Test
    void closingTheClientEndsItsPublishers() throws Exception {
        server.holdAcks();
        Publisher publisher = client.publisher("t").open();
        publisher.publish(utf8("a"));
        client.close();
        assertThatThrownBy(publisher::close).hasMessage("the client was closed");
    }

    @Test
    void aKnownProducerContinuesItsSequence() throws IOException {
        for (int run = 0; run < 2; run++) {
            try (Publisher publisher = client.publisher("t").producerId("p").open()) {
                assertThat(publisher.firstSequence()).isEqualTo(2L * run);
                publisher.publish(utf8("bad"));
                publisher.publish(utf8("run " + run));
            }
        }
        assertThat(server.stored).containsExactly("run 0", "run 1");
    }

    @Test
    void aChainedFutureMayPublishButNotWait() throws Exception {
        server.holdAcks();
        try (Publisher publisher = client.publisher("t").bufferBytes(1).open()) {
            CompletableFuture<Void> chained = publisher.publish(utf8("a")).thenRun(() -> {
                try {
                    publisher.publish(utf8("b"));
                    publisher.flush();
                } catch (WeirException e) {
                    throw new UncheckedIOException(e);
                }
            });
            server.releaseAcks();
            assertThatThrownBy(chained::join).hasCauseInstanceOf(IllegalStateException.class);
        }
        assertThat(server.stored).containsExactly("a", "b");
    }

    @Test
    void awaitCommitRetriesAnOutageButNotAHold() throws IOException {
        server.commitFailures.addAll(List.of(Status.UNAVAILABLE, Status.UNAVAILABLE));
        try (Publisher publisher = client.publisher("t").open()) {
            publisher.publish(utf8("a"));
            assertThat(publisher.awaitCommit()).isEqualTo(1);
        }
        server.commitFailures.add(Status.FAILED_PRECONDITION.withDescription("view v holds the topic"));
        assertThatThrownBy(() -> client.awaitCommit("t")).hasMessage("view v holds the topic");
    }

    private static List<String> payloads(String prefix) {
        return IntStream.range(0, 2000)
                .mapToObj(n -> prefix + n + "x".repeat(n % 200))
                .toList();
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }
}
