package io.weir.tests.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.From;
import io.weir.api.Subscriber;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.lake.store.Store;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A publisher and a consumer group on one topic, which go on through any outage, and a watch on their pauses. */
final class Traffic implements AutoCloseable {
    private final String topic;
    private final WeirClient client;
    private final Subscriber subscriber;
    private final Load load;
    private final ScheduledExecutorService watch = Executors.newSingleThreadScheduledExecutor();
    private final Set<Long> received = ConcurrentHashMap.newKeySet();
    private final Map<String, Long> latestOfKey = new ConcurrentHashMap<>();
    private final Queue<String> overtaken = new ConcurrentLinkedQueue<>();
    private long acknowledged;
    private Instant lastAck = Instant.now();
    private Duration longestPause = Duration.ZERO;

    /** It owns the client. */
    Traffic(WeirClient client, String topic) throws WeirException {
        this.topic = topic;
        this.client = client;
        this.load = new Load(client, topic, 1, Duration.ofMillis(500));
        this.subscriber = client.subscriber(topic)
                .connectTimeout(Duration.ofMinutes(2))
                .group("readers")
                .from(From.earliest())
                .start(message -> receive(message.key().orElseThrow(), Load.tag(new String(message.value(), UTF_8))));
        watch.scheduleWithFixedDelay(this::look, 0, 20, TimeUnit.MILLISECONDS);
    }

    /** A message may come again, but never for the first time after a later one of its key. */
    private void receive(String key, long tag) {
        if (received.add(tag) && latestOfKey.merge(key, tag, Math::max) != tag) {
            overtaken.add(key + " " + tag);
        }
    }

    private synchronized void look() {
        if (load.acknowledged() > acknowledged) {
            acknowledged = load.acknowledged();
            Instant now = Instant.now();
            longestPause = Collections.max(List.of(longestPause, Duration.between(lastAck, now)));
            lastAck = now;
        }
    }

    /** The longest time between two acknowledgements since the last call. */
    synchronized Duration takeLongestPause() {
        Duration pause = longestPause;
        longestPause = Duration.ZERO;
        return pause;
    }

    void awaitAcks() throws Exception {
        load.awaitMoreAcks(100);
    }

    /** Waits until messages are acknowledged, committed and delivered. */
    void awaitFlow() throws Exception {
        awaitAcks();
        long count = load.acknowledged();
        client.awaitCommit(topic);
        Wait.until("the group has caught up", () -> received.size() >= count);
    }

    /** Stops publishing, and checks the lake and the group against what was acknowledged. */
    void assertNothingWentWrong(Store lake) throws Exception {
        long total = load.finish();
        client.awaitCommit(topic);
        Committed committed = new Committed(lake, topic);
        load.assertEachIsOnceAndInOrder(committed);
        committed.assertFilesAreExactlyThoseListed();
        Wait.until("the group has every message", () -> received.size() == total);
        assertThat(overtaken).isEmpty();
        System.out.printf(
                "topic %s: %d messages, %d answered as duplicates, %d commits%n",
                topic, total, load.duplicates(), committed.manifests().size());
    }

    @Override
    public void close() {
        watch.shutdownNow();
        subscriber.stop();
        load.close();
    }
}
