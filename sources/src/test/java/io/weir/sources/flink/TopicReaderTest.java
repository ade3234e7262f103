package io.weir.sources.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.SupersededException;
import io.weir.lake.error.UnsharedLakeException;
import io.weir.lake.log.FencedException;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.connector.testutils.source.reader.TestingReaderOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TopicReaderTest {
    private final SubmittedSource job = new SubmittedSource();
    private final TestingReaderContext context = new TestingReaderContext();
    private final List<SourceReader<TopicBatch, TopicSplit>> readers = new ArrayList<>();

    @BeforeEach
    void define() throws IOException {
        job.define("a", "b");
    }

    @AfterEach
    void close() throws Exception {
        for (SourceReader<TopicBatch, TopicSplit> reader : readers) {
            reader.close();
        }
    }

    @Test
    void anEntryIsEmittedInOneCallAndTopicsTakeTurns() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        TopicOwner a = claim(reader, "a", 1);
        TopicOwner b = claim(reader, "b", 1);
        append(a, 0, 1, 2);
        append(a, 3);
        append(b, 0);
        append(b, 1);

        List<List<String>> entries =
                List.of(places(next(reader)), places(next(reader)), places(next(reader)), places(next(reader)));

        // Claims end in the background, so either topic may be first.
        List<String> a1 = List.of("a/0@0", "a/1@0", "a/2@0");
        assertThat(entries)
                .isIn(
                        List.of(a1, List.of("b/0@0"), List.of("a/3@0"), List.of("b/1@0")),
                        List.of(List.of("b/0@0"), a1, List.of("b/1@0"), List.of("a/3@0")));
        assertThat(reader.snapshotState(1)).isEmpty();
    }

    @Test
    void theNextReaderEmitsWhatIsUncommittedAgainInALaterEpoch() throws Exception {
        SourceReader<TopicBatch, TopicSplit> failed = joinedReader();
        TopicOwner before = claim(failed, "a", 1);
        append(before, 0);
        next(failed);
        readers.remove(0).close();
        assertThat(before.ended()).isDone();
        assertThat(job.released).containsExactly("a");
        assertThat(job.readers).isEmpty();
        assertThat(job.leases).hasValue(0);

        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        append(claim(reader, "a", 1), 0);

        List<TopicBatch> replayed = next(reader);
        assertThat(places(replayed)).containsExactly("a/0@0");
        assertThat(replayed.get(0).epoch()).isGreaterThan(before.epoch());
        assertThat(places(next(reader))).containsExactly("a/0@1");
    }

    @Test
    void aRequestForAnOwnerWakesTheReaderAndReachesTheEnumeratorOnce() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        CompletableFuture<Void> available = reader.isAvailable();
        assertThat(available).isNotDone();

        job.readers.get(0).accept("b");
        job.readers.get(0).accept("b");

        assertThat(available).isDone();
        reader.pollNext(new TestingReaderOutput<>());
        assertThat(reader.pollNext(new TestingReaderOutput<>())).isEqualTo(InputStatus.NOTHING_AVAILABLE);
        assertThat(context.getSentEvents()).containsExactly(new TopicEnumerator.NewTopic("b"));
    }

    @Test
    void anOwnerThatFailsIsFollowedByAnotherWhileTheOtherTopicsGoOn() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        TopicOwner other = claim(reader, "b", 1);
        TopicOwner failing = claim(reader, "a", 1);
        append(failing, 0);
        next(reader);

        Decisions decisions = job.lake.decisions("a");
        decisions.decide(decisions
                .last()
                .orElseThrow()
                .next()
                .failed("No space left on device")
                .build());
        reader.notifyCheckpointComplete(1);

        assertThat(job.owned.take().epoch()).isGreaterThan(failing.epoch());
        assertThat(places(next(reader))).containsExactly("a/0@0");
        assertThat(other.ended()).isNotDone();
    }

    @Test
    void anOwnerThatItsOwnRunFencedAsksForARestart() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        TopicOwner fenced = claim(reader, "a", 1);
        job.door = new NodeAddress("another task's", "127.0.0.1", 2);
        claim(joinedReader(), "a", 1);

        assertThatThrownBy(() -> append(fenced, 0)).hasMessageContaining("has a new owner");
        assertThatThrownBy(() -> next(reader)).isInstanceOf(FencedException.class);
    }

    @Test
    void anOwnerThatALaterRunFencedEndsTheJobForGood() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        SourceReader<TopicBatch, TopicSplit> later = joinedReader();
        TopicOwner fenced = claim(reader, "a", 1);
        claim(later, "a", job.startLaterRun());

        assertThatThrownBy(() -> append(fenced, 0)).hasMessageContaining("has a new owner");
        assertThatThrownBy(() -> next(reader))
                .isInstanceOf(SuppressRestartsException.class)
                .hasCauseInstanceOf(SupersededException.class);
    }

    @Test
    void aClaimAfterALaterRunEndsTheJobForGood() throws Exception {
        SourceReader<TopicBatch, TopicSplit> reader = joinedReader();
        job.startLaterRun();

        reader.addSplits(List.of(new TopicSplit("a", 1)));

        assertThatThrownBy(() -> next(reader)).isInstanceOf(SuppressRestartsException.class);
        assertThat(job.owned).isEmpty();
    }

    @Test
    void aReaderThatDoesNotSeeTheJobInItsLakeOpensNoDoor() {
        SourceReader<TopicBatch, TopicSplit> reader = job.source(lake -> {}).createReader(context);

        assertThatThrownBy(() -> reader.handleSourceEvents(new TopicEnumerator.Joined()))
                .isInstanceOf(SuppressRestartsException.class)
                .hasCauseInstanceOf(UnsharedLakeException.class);
        assertThat(job.leases).hasValue(0);
    }

    private SourceReader<TopicBatch, TopicSplit> joinedReader() throws IOException {
        job.lake.runs().join(job.run);
        SourceReader<TopicBatch, TopicSplit> reader = job.source(lake -> {}).createReader(context);
        readers.add(reader);
        reader.start();
        reader.handleSourceEvents(new TopicEnumerator.Joined());
        return reader;
    }

    private TopicOwner claim(SourceReader<TopicBatch, TopicSplit> reader, String topic, long run)
            throws InterruptedException {
        reader.addSplits(List.of(new TopicSplit(topic, run)));
        return job.owned.take();
    }

    /** One entry, with a message for each of these partitions. */
    private static void append(TopicOwner owner, int... partitions) throws Exception {
        owner.append(
                        IntStream.of(partitions)
                                .mapToObj(partition -> new BatchBuilder(partition, 0).add(null, Map.of(), new byte[1]))
                                .toList(),
                        null)
                .get();
    }

    /** What the next call that emits anything emits. */
    private static List<TopicBatch> next(SourceReader<TopicBatch, TopicSplit> reader) throws Exception {
        TestingReaderOutput<TopicBatch> output = new TestingReaderOutput<>();
        while (output.getEmittedRecords().isEmpty()) {
            reader.isAvailable().get();
            reader.pollNext(output);
        }
        return output.getEmittedRecords();
    }

    private static List<String> places(List<TopicBatch> batches) {
        return batches.stream()
                .map(batch -> batch.topic() + "/" + batch.batch().partition() + "@"
                        + batch.batch().firstOffset())
                .toList();
    }
}
