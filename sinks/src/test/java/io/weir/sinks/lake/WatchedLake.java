package io.weir.sinks.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.ShareWorker;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.Runs;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A lake in memory with the topic "t", and the sink of a job that was submitted to it. */
final class WatchedLake {
    static final int PARTITIONS = 2;
    static final Runs.Run RUN = new Runs.Run("this", Instant.EPOCH, 0);

    /** Flink copies a sink by serialization, so it finds its lake here. */
    private static final Map<UUID, WatchedLake> ALL = new ConcurrentHashMap<>();

    private final UUID id = UUID.randomUUID();
    private final Semaphore commits = new Semaphore(0);
    private final Lake lake;

    WatchedLake(Store store) throws IOException {
        lake = new Lake(store);
        lake.topics().define("t", stored -> TopicDefinition.defaults("t").withPartitions(PARTITIONS));
        ALL.put(id, this);
    }

    Lake lake() {
        return lake;
    }

    SharedResource<Lake> resource() {
        UUID key = id;
        return () -> new SharedResource.Lease<>(ALL.get(key).lake, () -> {});
    }

    LakeSink sink() {
        UUID key = id;
        return new LakeSink(new SinkSettings(
                RUN,
                resource(),
                opened -> topic -> ALL.get(key).commits.release(),
                (opened, busy) -> new Idle(),
                Limits.DEFAULTS,
                Duration.ofHours(1)));
    }

    /** One entry of the log, in which each partition gets this number. */
    static void publish(TopicOwner owner, int number) throws Exception {
        byte[] payload = Integer.toString(number).getBytes(UTF_8);
        owner.append(
                        IntStream.range(0, PARTITIONS)
                                .mapToObj(partition -> new BatchBuilder(partition, 0).add(null, Map.of(), payload))
                                .toList(),
                        null)
                .get();
    }

    /** Waits until this many entries are committed. Then each partition's segments must hold 0, 1 and so on, once. */
    void assertCommitted(int entries) throws Exception {
        while (lake.decisions("t").lastFinished().orElseThrow().mark().entries() < entries) {
            commits.acquire();
        }
        List<List<Integer>> partitions =
                Stream.<List<Integer>>generate(ArrayList::new).limit(PARTITIONS).toList();
        for (long commit = 1; lake.manifests("t").has(commit); commit++) {
            for (Manifest.Segment segment : lake.manifests("t").read(commit).segments()) {
                SegmentReader reader = new SegmentReader(lake.store(), segment.path("t"));
                for (int block = 0; block < reader.blockCount(); block++) {
                    for (Frames frames = reader.read(block).frames(); frames.next(); ) {
                        partitions
                                .get(segment.partition())
                                .add(Integer.valueOf(new String(frames.copyPayload(), UTF_8)));
                    }
                }
            }
        }
        assertThat(partitions).containsOnly(IntStream.range(0, entries).boxed().toList());
    }

    private static final class Idle implements ShareWorker {
        @Override
        public void start(String topic, String order, int share) {
            throw new AssertionError("no backfill is ordered here");
        }

        @Override
        public void close() {}
    }
}
