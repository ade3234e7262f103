package io.weir.tests.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.Publisher;
import io.weir.api.Subscriber;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.v1.Delivery;
import io.weir.lake.topic.TopicDefinition;
import io.weir.tests.support.LiveHeap;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It needs no other program, but is too long for the ordinary run. */
@Tag("engines")
class StalledSubscriberIT {
    private static final int MESSAGES = 1_200_000;
    private static final String PADDING = "x".repeat(150);

    @TempDir
    Path folder;

    @Test
    void holdsNobodyBackTakesNoMemoryAndCatchesUp() throws Exception {
        AtomicInteger delivered = new AtomicInteger();
        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 5s\ntopics: {t: {outputs: [segments]}}");
                WeirClient client = weir.client();
                Subscription stalled =
                        client.subscriber("t").group("stalled").window(65_536).open();
                Subscriber other = client.subscriber("t")
                        .group("other")
                        .window(10_000)
                        .start(message -> delivered.incrementAndGet());
                Publisher publisher = client.publisher("t").open()) {
            List<Long> heaps = new ArrayList<>();
            for (int number = 1; number <= MESSAGES; number++) {
                publisher.publish("k" + number % 1000, ("[" + number + ",\"" + PADDING + "\"]").getBytes(UTF_8));
                if (number % (MESSAGES / 4) == 0) {
                    int published = number;
                    publisher.awaitCommit();
                    Wait.until("the other group has it all", () -> delivered.get() == published);
                    heaps.add(LiveHeap.bytes(weir.pid()));
                }
            }
            other.stop();
            System.out.println("live heap after each quarter: " + heaps);
            assertThat(Collections.max(heaps) - heaps.get(0))
                    .as("growth of %s", heaps)
                    .isLessThan(16 << 20);

            long[] next = new long[TopicDefinition.DEFAULT_PARTITIONS];
            BitSet seen = new BitSet();
            for (int count = 0; count < MESSAGES; ) {
                List<Delivery> batch = stalled.poll(Duration.ofMinutes(1));
                assertThat(batch).isNotEmpty();
                for (Delivery delivery : batch) {
                    assertThat(delivery.getOffset()).isEqualTo(next[delivery.getPartition()]++);
                    String payload = delivery.getPayload().toStringUtf8();
                    seen.set(Integer.parseInt(payload, 1, payload.indexOf(','), 10));
                }
                stalled.ack(batch);
                count += batch.size();
            }
            assertThat(seen.cardinality()).isEqualTo(MESSAGES);
        }
    }
}
