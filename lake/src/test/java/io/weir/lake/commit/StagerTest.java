package io.weir.lake.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.LocalFiles;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task with too little heap for its partitions. */
class StagerTest {
    private static final List<String> TOPICS = List.of("a", "b", "c");
    private static final int BATCHES = 1200;
    private static final long PLENTY = 1L << 40;

    private final Lake lake = new Lake(new MemoryStore(false), new MemoryBudget(1 << 20));
    private final Random random = new Random(1);
    private final List<FileChannel> files = new ArrayList<>();
    private final Map<String, Long> nextOffsets = new HashMap<>();
    private final Map<String, ByteArrayOutputStream> sent = new HashMap<>();
    private final Map<String, ByteArrayOutputStream> derived = new HashMap<>();
    private String failingTopic = "";
    private int derivedBatches;

    StagerTest() throws IOException {
        for (String topic : TOPICS) {
            lake.topics().define(topic, stored -> TopicDefinition.defaults(topic));
        }
    }

    private FileChannel newFile() throws IOException {
        files.add(LocalFiles.temporary());
        return files.get(files.size() - 1);
    }

    private Stager stager(long freeBytes, BatchSpool.Opener opener) {
        return new Stager(
                lake,
                rowBytes -> (topic, partition, staging) -> new Noted(topic.name()),
                1 << 30,
                () -> freeBytes,
                opener);
    }

    private void send(Stager stager) throws IOException {
        for (int count = 0; count < BATCHES; count++) {
            String topic = TOPICS.get(random.nextInt(TOPICS.size()));
            int partition = random.nextInt(4);
            BatchBuilder builder = new BatchBuilder(partition, 0);
            for (int left = 1 + random.nextInt(5); left > 0; left--) {
                byte[] payload = new byte[random.nextInt(random.nextInt(200) == 0 ? 400_000 : 2000)];
                random.nextBytes(payload);
                builder.add(null, Map.of(), payload);
            }
            Batch batch = builder.build(nextOffsets.getOrDefault(topic + partition, 0L), 0);
            nextOffsets.put(topic + partition, batch.nextOffset());
            note(sent, topic, batch);
            stager.write(new TopicBatch(topic, 1, 1, LogMark.START, new byte[0], batch));
        }
    }

    private static void note(Map<String, ByteArrayOutputStream> frames, String topic, Batch batch) {
        frames.computeIfAbsent(topic + batch.partition(), key -> new ByteArrayOutputStream())
                .write(batch.bytes(), batch.start(), batch.length());
    }

    private void assertWhole(Proposal proposal) throws IOException {
        assertThat(proposal.failure()).isNull();
        assertThat(proposal.segments()).hasSize(4);
        Map<String, String> staged = new HashMap<>();
        proposal.moves().forEach((from, to) -> staged.put(to, from));
        for (Manifest.Segment segment : proposal.segments()) {
            SegmentReader reader = new SegmentReader(
                    lake.store(),
                    staged.get(Layout.topic(proposal.topic()) + "/"
                            + segment.range().segmentPath()));
            Map<String, ByteArrayOutputStream> stored = new HashMap<>();
            for (int block = 0; block < reader.blockCount(); block++) {
                note(stored, proposal.topic(), reader.read(block));
            }
            String key = proposal.topic() + segment.partition();
            byte[] expected = sent.remove(key).toByteArray();
            assertThat(stored.get(key).toByteArray()).isEqualTo(expected);
            assertThat(derived.remove(key).toByteArray()).isEqualTo(expected);
            assertThat(segment.lastOffset() + 1).isEqualTo(nextOffsets.get(key));
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {4 << 20, PLENTY})
    void smallBatchesAreJoinedOnDiskAndLeaveMostOfItFree(long freeBytes) throws Exception {
        try (Stager stager = stager(freeBytes, this::newFile)) {
            for (int checkpoint = 1; checkpoint <= 2; checkpoint++) {
                send(stager);
                for (Proposal proposal : stager.seal()) {
                    assertWhole(proposal);
                }
                assertThat(sent).isEmpty();
                assertThat(files).noneMatch(FileChannel::isOpen);
            }
        }
        assertThat(derivedBatches).isLessThan(2 * BATCHES / 5);
        assertThat(files.size() > 2).isEqualTo(freeBytes < PLENTY);
    }

    @Test
    void aDiskThatTakesNothingCostsNoMessage() throws Exception {
        try (Stager stager = stager(PLENTY, () -> {
            throw new IOException("No space left on device");
        })) {
            send(stager);
            for (Proposal proposal : stager.seal()) {
                assertWhole(proposal);
            }
        }
        assertThat(sent).isEmpty();
    }

    @Test
    void whatComesBackChangedMakesItsTopicReplay() throws Exception {
        try (Stager stager = stager(PLENTY, this::newFile)) {
            send(stager);
            FileChannel file = files.get(0);
            for (long at = 0; at < file.size(); at += 1000) {
                file.write(ByteBuffer.wrap(new byte[] {7}), at);
            }
            assertThat(stager.seal())
                    .hasSameSizeAs(TOPICS)
                    .allSatisfy(proposal -> assertThat(proposal.failure()).contains("java.io.tmpdir"));
        }
    }

    @Test
    void aViewThatFailsOnWaitingBatchesHoldsOnlyItsTopic() throws Exception {
        try (Stager stager = stager(PLENTY, this::newFile)) {
            send(stager);
            failingTopic = "b";
            List<Proposal> proposals = stager.seal();

            assertWhole(proposals.get(0));
            assertThat(proposals.get(1).hold()).isNotNull();
            assertThat(proposals.get(1).segments()).isEmpty();
            assertWhole(proposals.get(2));
        }
    }

    private final class Noted implements DerivedFiles {
        private final String topic;

        Noted(String topic) {
            this.topic = topic;
        }

        @Override
        public void write(Batch batch) throws RequiredViewException {
            if (topic.equals(failingTopic)) {
                throw new RequiredViewException("v", batch.firstOffset(), "bad", "bad");
            }
            derivedBatches++;
            note(derived, topic, batch);
        }

        @Override
        public Result finish(SegmentRange range) {
            return new Result(List.of(), Map.of());
        }

        @Override
        public void close() {}
    }
}
