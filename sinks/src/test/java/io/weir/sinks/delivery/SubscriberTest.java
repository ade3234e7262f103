package io.weir.sinks.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Status;
import io.weir.api.From;
import io.weir.api.Received;
import io.weir.api.Subscriber;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.lake.group.GroupStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Java client's subscriber, against the real server side. */
class SubscriberTest {
    @TempDir
    Path folder;

    private LocalWeir weir;
    private LocalTopic topic;
    private WeirClient client;

    @BeforeEach
    void start() throws IOException {
        weir = new LocalWeir(folder);
        topic = weir.start("t", 1);
        client = WeirClient.connect(weir.address());
    }

    @AfterEach
    void stop() throws IOException {
        client.close();
        weir.close();
    }

    private Subscriber.Builder member() {
        return client.subscriber("t")
                .group("g")
                .from(From.earliest())
                .retryDelay(attempt -> Duration.ZERO)
                .onFailure((delivery, cause) -> {});
    }

    private static String text(Received<byte[]> message) {
        return new String(message.value(), UTF_8);
    }

    private static List<String> numbered(int count, int keys) {
        return IntStream.range(0, count)
                .mapToObj(index -> index % keys + ":" + index / keys)
                .toList();
    }

    @Test
    void eightMembersWorkAtOnceOnOnePartition() throws Exception {
        topic.publish(0, numbered(20_000, 16));
        Set<Integer> inside = ConcurrentHashMap.newKeySet();
        CountDownLatch allInside = new CountDownLatch(1);
        List<Subscriber> members = new ArrayList<>();
        for (int number = 0; number < 8; number++) {
            int own = number;
            members.add(member().window(16).start(message -> {
                inside.add(own);
                if (inside.size() == 8) {
                    allInside.countDown();
                }
                allInside.await(10, TimeUnit.MILLISECONDS);
                inside.remove(own);
            }));
        }

        assertThat(allInside.await(60, TimeUnit.SECONDS)).isTrue();
        for (Subscriber member : members) {
            member.close();
        }
    }

    @Test
    void oneMemberRunsAsManyKeysAtOnceAsItsConcurrency() throws Exception {
        topic.publish(0, numbered(40, 4));
        CyclicBarrier together = new CyclicBarrier(4);
        Map<String, List<String>> byKey = new ConcurrentHashMap<>();
        CountDownLatch done = new CountDownLatch(40);
        try (Subscriber subscriber = member().concurrency(4).start(message -> {
            together.await();
            byKey.computeIfAbsent(message.key().orElseThrow(), key -> new CopyOnWriteArrayList<>())
                    .add(text(message));
            done.countDown();
        })) {
            assertThat(done.await(60, TimeUnit.SECONDS)).isTrue();
            subscriber.stop();
        }

        assertThat(byKey)
                .isEqualTo(numbered(40, 4).stream().collect(Collectors.groupingBy(text -> text.substring(0, 1))));
    }

    @Test
    void aStuckKeyStopsNoOther() throws Exception {
        topic.publish(0, Collections.nCopies(500, "stuck:"));
        topic.publish(0, numbered(2000, 10));
        CountDownLatch others = new CountDownLatch(2000);
        try (Subscriber subscriber = member().concurrency(2).start(message -> {
            if (text(message).equals("stuck:")) {
                others.await();
            } else {
                others.countDown();
            }
        })) {
            assertThat(others.await(60, TimeUnit.SECONDS)).isTrue();
            subscriber.stop();
        }
    }

    @Test
    void aFailingMessageHoldsItsKeyUntilItIsADeadLetter() throws Exception {
        weir.start("dead", 1);
        topic.publish("a:flaky", "a:poison", "a:fine");
        List<String> calls = new CopyOnWriteArrayList<>();
        try (Subscriber subscriber = member().concurrency(4)
                .maxDeliveries(3, "dead")
                .start(message -> {
                    calls.add(text(message) + message.attempt());
                    if (text(message).equals("a:poison") || calls.size() == 1) {
                        throw new AssertionError("cannot");
                    }
                })) {
            LocalWeir.await(() -> calls.contains("a:fine1"));
            subscriber.stop();
        }

        assertThat(calls).containsExactly("a:flaky1", "a:flaky2", "a:poison1", "a:poison2", "a:poison3", "a:fine1");
        try (Subscription dead = client.subscriber("dead").from(From.earliest()).open()) {
            assertThat(dead.poll(Duration.ofSeconds(60)).get(0).getHeadersMap())
                    .containsEntry("weir-offset", "1")
                    .containsEntry("weir-reason", "java.lang.AssertionError: cannot");
        }
    }

    @Test
    void withNoGroupItGoesOnAfterARestartWithNoGapOrRepeat() throws Exception {
        topic.publish("a:held", "b:0", "a:after", "b:1");
        List<String> done = new CopyOnWriteArrayList<>();
        AtomicBoolean restarted = new AtomicBoolean();
        AtomicInteger failuresAfterOthers = new AtomicInteger();
        try (Subscriber subscriber = client.subscriber("t")
                .from(From.earliest())
                .retryDelay(attempt -> Duration.ZERO)
                .onFailure((delivery, cause) -> {})
                .onOutage(reason -> restarted.set(true))
                .start(message -> {
                    if (text(message).equals("a:held") && !restarted.get()) {
                        failuresAfterOthers.addAndGet(done.size() == 2 ? 1 : 0);
                        throw new IOException("not yet");
                    }
                    done.add(text(message));
                })) {
            LocalWeir.await(() -> failuresAfterOthers.get() > 1);
            weir.start("t", 1).publish("a:new");
            LocalWeir.await(() -> done.contains("a:new"));
            subscriber.stop();
        }

        assertThat(done).containsExactly("b:0", "b:1", "a:held", "a:after", "a:new");
    }

    @Test
    void aHandlerThatStopsItsSubscriberLeavesTheRestToTheGroup() throws Exception {
        topic.publish(0, numbered(100, 7));
        List<String> seen = new CopyOnWriteArrayList<>();
        for (int round = 1; round <= 4; round++) {
            CompletableFuture<Subscriber> self = new CompletableFuture<>();
            self.complete(member().start(message -> {
                seen.add(text(message));
                if (seen.size() % 25 == 0) {
                    self.get().stop();
                }
            }));
            self.get().await();
        }

        assertThat(seen).containsExactlyInAnyOrderElementsOf(numbered(100, 7));
    }

    @Test
    void theConnectTimeoutDoesNotCoverATopicThatIsSlowToStart() throws Exception {
        member().open().close();
        weir.ownersStarted = new CompletableFuture<>().completeOnTimeout(true, 3, TimeUnit.SECONDS);

        try (Subscription patient =
                member().connectTimeout(Duration.ofSeconds(2)).open()) {
            assertThat(patient.terms().getResumed()).isTrue();
        }
    }

    @Test
    void aFinalRefusalIsThrown() {
        assertThatThrownBy(() -> client.subscriber("nothing").start(message -> {}))
                .isInstanceOfSatisfying(
                        WeirException.class, e -> assertThat(e.code()).isEqualTo(Status.Code.NOT_FOUND))
                .hasMessage("there is no topic nothing");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void keysKeepTheirOrderThroughFailuresAndChangesOfMembers(long seed) throws Exception {
        int keys = 23;
        int count = keys * 200;
        Random random = new Random(seed);
        Map<String, Integer> next = new ConcurrentHashMap<>();
        Set<String> busy = ConcurrentHashMap.newKeySet();
        List<String> faults = new CopyOnWriteArrayList<>();
        AtomicInteger done = new AtomicInteger();
        Subscriber.Handler<byte[]> handler = message -> {
            String key = message.key().orElseThrow();
            if (random.nextInt(20) == 0) {
                throw new IOException("now and then");
            }
            if (!busy.add(key) || !text(message).equals(key + ":" + (next.merge(key, 1, Integer::sum) - 1))) {
                faults.add(text(message));
            }
            Thread.sleep(random.nextInt(10) == 0 ? 2 : 0);
            busy.remove(key);
            done.incrementAndGet();
        };

        Deque<Subscriber> members = new ArrayDeque<>();
        List<String> messages = numbered(count, keys);
        for (int from = 0; from < count; from += 230) {
            topic.publish(0, messages.subList(from, from + 230));
            members.add(member().concurrency(1 + random.nextInt(4))
                    .window(1 + random.nextInt(60))
                    .start(handler));
            if (members.size() > random.nextInt(4) + 1) {
                members.remove().close();
            }
        }
        LocalWeir.await(() -> done.get() >= count);
        for (Subscriber member : members) {
            member.close();
        }

        assertThat(faults).isEmpty();
        assertThat(GroupStore.ofTopic(weir.lake().store(), "t")
                        .read("g")
                        .orElseThrow()
                        .positions())
                .containsExactly((long) count);
    }
}
