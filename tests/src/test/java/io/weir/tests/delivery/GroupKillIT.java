package io.weir.tests.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.From;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.v1.Delivery;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A group against a real process that is killed, with members that join, die and acknowledge in any order. */
@Tag("engines")
class GroupKillIT {
    private static final int KEYS = 23;

    @TempDir
    Path folder;

    private final Map<String, Holding> holders = new HashMap<>();
    private final Map<String, Long> lastFirstDelivery = new HashMap<>();
    private final Set<Long> processed = ConcurrentHashMap.newKeySet();
    private final Queue<String> faults = new ConcurrentLinkedQueue<>();
    private final AtomicInteger deaths = new AtomicInteger();
    private final AtomicLong deliveries = new AtomicLong();
    private volatile boolean stopping;

    @Test
    void everyMessageIsProcessedAndKeysStayOrderedAndExclusive() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 2s\ntopics: {t: {partitions: 2}}");
                Load load = new Load(weir.client(), "t", 1, Duration.ofMillis(20))) {
            List<Future<?>> seats = new ArrayList<>();
            for (int seed = 0; seed < 4; seed++) {
                Random random = new Random(seed);
                seats.add(threads.submit(() -> {
                    while (!stopping) {
                        liveOneLife(weir, random);
                    }
                    return true;
                }));
            }
            for (int kill = 0; kill < 2; kill++) {
                awaitChurn();
                weir.kill();
                weir.start();
            }
            awaitChurn();
            long total = load.finish();
            Wait.until("all is processed", () -> processed.size() == total || !faults.isEmpty());
            assertThat(faults).isEmpty();

            GroupStore<GroupState> groups = GroupStore.ofTopic(new FolderStore(weir.lake()), "t");
            Wait.until(
                    "the position is at the end",
                    () -> groups.read("g").orElseThrow().positions().stream()
                                    .mapToLong(Long::longValue)
                                    .sum()
                            == total);
            stopping = true;
            for (Future<?> seat : seats) {
                seat.get();
            }
            assertThat(faults).isEmpty();
            System.out.println(total + " messages, " + deliveries + " deliveries, " + deaths + " deaths of members");
        } finally {
            stopping = true;
            threads.shutdownNow();
        }
    }

    private void awaitChurn() throws Exception {
        int messages = processed.size() + 5000;
        int died = deaths.get() + 5;
        Wait.until(
                "members come and go",
                () -> (processed.size() >= messages && deaths.get() >= died) || !faults.isEmpty());
    }

    private void liveOneLife(WeirProcess weir, Random random) throws WeirException {
        List<Delivery> held = new ArrayList<>();
        Object self = new Object();
        try (WeirClient client = weir.client()) {
            Subscription member = client.subscriber("t")
                    .group("g")
                    .from(From.earliest())
                    .concurrency(1 + random.nextInt(2))
                    .window(1 + random.nextInt(200))
                    .connectTimeout(Duration.ofMinutes(3))
                    .onOutage(reason -> release(held))
                    .open();
            for (int step = 20 + random.nextInt(200); step > 0 && !stopping; step--) {
                for (Delivery delivery : member.poll(Duration.ofMillis(5))) {
                    receive(delivery, self);
                    held.add(delivery);
                }
                Collections.shuffle(held, random);
                List<Delivery> some = held.subList(0, random.nextInt(held.size() + 1));
                List<Delivery> done = List.copyOf(some);
                done.forEach(
                        delivery -> processed.add(Load.tag(delivery.getPayload().toStringUtf8())));
                release(some);
                member.ack(done);
            }
            release(held);
            if (random.nextInt(3) == 0) {
                leave(member);
            } else {
                deaths.incrementAndGet();
            }
        }
    }

    private void leave(Subscription member) {
        try {
            member.close();
        } catch (WeirException e) {
            assertThat(e).hasMessageContaining("may not be saved");
        }
    }

    private synchronized void receive(Delivery delivery, Object member) {
        deliveries.incrementAndGet();
        String key = delivery.getKey().toStringUtf8();
        Holding holding =
                holders.merge(key, new Holding(member, 1), (old, one) -> new Holding(old.member(), old.count() + 1));
        if (!holding.member().equals(member)) {
            faults.add(key + " is at two members");
        }
        long number = Load.tag(delivery.getPayload().toStringUtf8());
        long last = lastFirstDelivery.getOrDefault(key, number % KEYS - KEYS);
        if (number > last + KEYS) {
            faults.add(key + " got " + number + " when it had only reached " + last);
        }
        lastFirstDelivery.put(key, Math.max(last, number));
    }

    /** Empties the list. */
    private synchronized void release(List<Delivery> held) {
        for (Delivery delivery : held) {
            holders.compute(
                    delivery.getKey().toStringUtf8(),
                    (key, old) -> old.count() == 1 ? null : new Holding(old.member(), old.count() - 1));
        }
        held.clear();
    }

    private record Holding(Object member, int count) {}
}
