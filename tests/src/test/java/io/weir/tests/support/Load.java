package io.weir.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.weir.api.Publisher;
import io.weir.api.Verdict;
import io.weir.api.VerdictListener;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.v1.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Publishers that number their messages and go on through any outage, and the check that none went wrong. */
public final class Load implements AutoCloseable {
    private static final int KEYS = 23;
    private static final int BURST = 50;
    private static final Pattern PAYLOAD = Pattern.compile("\\{\"publisher\":(\\d+),\"n\":(\\d+),.*");

    private final WeirClient client;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<Integer>> sent = new ArrayList<>();
    private final Map<Long, Verdict.Stored> stored = new ConcurrentHashMap<>();
    private final AtomicLong acknowledged = new AtomicLong();
    private final AtomicLong duplicates = new AtomicLong();
    private final Queue<String> problems = new ConcurrentLinkedQueue<>();
    private volatile boolean stopping;

    /** Each publisher sends 50 messages, then pauses. */
    public Load(WeirClient client, String topic, int publishers, Duration pause) throws WeirException {
        this.client = client;
        for (int index = 0; index < publishers; index++) {
            int number = index;
            Publisher publisher = client.publisher(topic)
                    .connectTimeout(Duration.ofMinutes(2))
                    .giveUpAfter(Duration.ofMinutes(5))
                    .bufferBytes(1 << 20)
                    .open();
            sent.add(threads.submit(() -> publish(publisher, number, pause)));
        }
    }

    private int publish(Publisher publisher, int number, Duration pause) throws Exception {
        VerdictListener listener = new VerdictListener() {
            @Override
            public void decided(long tag, Verdict verdict) {
                if (verdict instanceof Verdict.Stored at) {
                    stored.put(tag, at);
                } else if (verdict instanceof Verdict.Duplicate) {
                    duplicates.incrementAndGet();
                } else {
                    problems.add(verdict.toString());
                }
                acknowledged.incrementAndGet();
            }

            @Override
            public void failed(long tag, WeirException cause) {
                problems.add(cause.toString());
            }
        };
        int count = 0;
        try (publisher) {
            while (!stopping) {
                for (int end = count + BURST; count < end; count++) {
                    String payload =
                            "{\"publisher\":" + number + ",\"n\":" + count + ",\"key\":\"k" + count % KEYS + "\"}";
                    Message message = Message.newBuilder()
                            .setKey(ByteString.copyFromUtf8("k" + count % KEYS))
                            .setPayload(ByteString.copyFromUtf8(payload))
                            .build();
                    publisher.publish(message, tag(number, count), listener);
                }
                Thread.sleep(pause.toMillis());
            }
        }
        return count;
    }

    private static long tag(long publisher, long n) {
        return publisher << 32 | n;
    }

    /** The publisher and number of a payload, as one value. */
    public static long tag(String payload) {
        Matcher parts = PAYLOAD.matcher(payload);
        assertThat(parts.matches()).as(payload).isTrue();
        return tag(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }

    public long acknowledged() {
        return acknowledged.get();
    }

    public long duplicates() {
        return duplicates.get();
    }

    public void awaitMoreAcks(long count) throws Exception {
        long target = acknowledged() + count;
        Wait.until("more messages are acknowledged", () -> {
            assertThat(problems).isEmpty();
            return acknowledged() >= target;
        });
    }

    /** Stops publishing, and returns the number of messages once each is acknowledged. */
    public long finish() throws Exception {
        stopping = true;
        long total = 0;
        for (Future<Integer> count : sent) {
            total += count.get();
        }
        assertThat(problems).isEmpty();
        assertThat(acknowledged()).isEqualTo(total);
        return total;
    }

    /** Every message is there once, at the offset of its ack, and in order with the others of its key. */
    public void assertEachIsOnceAndInOrder(Committed committed) throws Exception {
        long total = finish();
        Map<String, Long> lastOfKey = new HashMap<>();
        Map<String, Integer> partitionOfKey = new HashMap<>();
        AtomicLong found = new AtomicLong();
        committed.forEach(message -> {
            long tag = tag(message.payload());
            long n = (int) tag;
            Long before = lastOfKey.put((tag >> 32) + message.key(), n);
            assertThat(n).as("%s", message).isEqualTo(before == null ? n % KEYS : before + KEYS);
            assertThat(partitionOfKey.computeIfAbsent(message.key(), key -> message.partition()))
                    .isEqualTo(message.partition());
            assertThat(stored.get(tag)).isIn(null, new Verdict.Stored(message.partition(), message.offset()));
            found.incrementAndGet();
        });
        assertThat(found).hasValue(total);
    }

    @Override
    public void close() {
        stopping = true;
        threads.shutdownNow();
        client.close();
    }
}
