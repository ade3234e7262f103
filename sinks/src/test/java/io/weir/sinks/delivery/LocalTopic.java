package io.weir.sinks.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.store.Store;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** A real topic in a real lake, with the test in the place of the job that moves its batches. */
final class LocalTopic implements AutoCloseable {
    private final Lake lake;
    private final String name;
    private final Consumer<TopicBatch> sideOutput;
    private final Stager stager;
    private final Committer committer;
    private final Semaphore woken = new Semaphore(0);
    private final TopicOwner owner;
    private long emitted;

    LocalTopic(Lake lake, TopicDefinition wanted, long run, Consumer<TopicBatch> sideOutput) throws IOException {
        Scheduler scheduler = Scheduler.threads("test-lake");
        this.lake = lake;
        this.name = wanted.name();
        this.sideOutput = sideOutput;
        this.stager = new Stager(
                lake, rowBytes -> (definition, partition, staging) -> new NoFiles(), Limits.DEFAULTS.segmentBytes());
        this.committer = new Committer(lake, scheduler, Clock.systemUTC(), Duration.ofHours(1), topic -> {});
        OwnerContext ownerContext = new OwnerContext(
                lake,
                run,
                new NodeAddress("", "", 0),
                Limits.DEFAULTS,
                Duration.ofHours(1),
                Clock.systemUTC(),
                scheduler,
                topic -> woken.release());
        this.owner =
                TopicOwner.claim(ownerContext, lake.topics().define(name, stored -> stored == null ? wanted : stored));
        this.emitted = lake.decisions(name).last().orElseThrow().mark().entries();
    }

    TopicOwner owner() {
        return owner;
    }

    /** Publishes to partition 0, each text being a key, a colon and the rest. One that starts with a colon has no key. */
    void publish(String... texts) throws Exception {
        publish(0, List.of(texts));
    }

    void publish(int partition, List<String> texts) throws Exception {
        append(partition, texts);
        emit();
    }

    /** Makes messages durable, as when the job is too busy to take them. */
    void append(int partition, List<String> texts) throws Exception {
        BatchBuilder batch = new BatchBuilder(partition, 1024);
        for (String text : texts) {
            String key = text.substring(0, text.indexOf(':'));
            batch.add(key.isEmpty() ? null : key.getBytes(UTF_8), Map.of(), text.getBytes(UTF_8));
        }
        owner.append(List.of(batch), null).get();
    }

    synchronized void emit() throws Exception {
        long end = owner.head().mark().entries();
        while (emitted < end) {
            List<TopicBatch> batches = owner.poll();
            for (TopicBatch batch : batches) {
                sideOutput.accept(batch);
                stager.write(batch);
                emitted = batch.mark().entries();
            }
            if (batches.isEmpty()) {
                woken.acquire();
            }
        }
    }

    /** Returns once the manifest is written. The log is trimmed a moment later. */
    synchronized void commit() throws Exception {
        emit();
        stager.seal().forEach(committer::submit);
        LocalWeir.await(
                () -> lake.decisions(name).lastFinished().orElseThrow().mark().entries() == emitted);
    }

    /** Does what retention does to all that is committed: a manifest that retires the segments, and then their removal. */
    void retireCommitted() throws IOException {
        Decisions decisions = lake.decisions(name);
        Decision last = decisions.last().orElseThrow();
        List<String> paths = lake.store().list(Layout.topic(name) + "/segments").stream()
                .map(Store.Entry::path)
                .toList();
        List<String> removed = paths.stream()
                .map(path -> path.substring(Layout.topic(name).length() + 1))
                .toList();
        Manifest manifest =
                new Manifest(name, last.commit() + 1, Instant.now(), last.nextOffsets(), List.of(), List.of(), removed);
        Decision retiring = last.next().commit(manifest, Map.of()).build();
        assertThat(decisions.decide(retiring)).isTrue();
        decisions.finish(retiring);
        lake.store().deleteAll(paths);
    }

    @Override
    public synchronized void close() throws IOException {
        owner.close();
        committer.close();
        stager.close();
    }

    private static final class NoFiles implements DerivedFiles {
        @Override
        public void write(Batch batch) {}

        @Override
        public Result finish(SegmentRange range) {
            return new Result(List.of(), Map.of());
        }

        @Override
        public void close() {}
    }
}
