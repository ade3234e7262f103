package io.weir.sinks.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.list;

import io.weir.connector.RecordSerializer;
import io.weir.lake.Limits;
import io.weir.lake.commit.Proposal;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.UnsharedLakeException;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.runtime.operators.sink.CommitterOperatorFactory;
import org.apache.flink.streaming.runtime.operators.sink.SinkWriterOperatorFactory;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@link LakeWriter}, {@link ProposalAggregator} and {@link LakeCommitter} in Flink's operators, step by step. */
class LakeSinkTest {
    private boolean diskFull;
    private final WatchedLake lake = new WatchedLake(new MemoryStore(true) {
        @Override
        public Store.Upload upload(String path) {
            return diskFull ? new FailingUpload() : super.upload(path);
        }
    });

    @AutoClose
    private Attempt job = new Attempt(null);

    LakeSinkTest() throws Exception {}

    @BeforeEach
    void join() throws IOException {
        lake.lake().runs().join(WatchedLake.RUN);
    }

    @Test
    void aCompletedCheckpointCommitsWhatCameBeforeItsBarrierAndNothingLater() throws Exception {
        job.publish(0);
        job.checkpoint(1);
        job.publish(1);
        job.checkpoint(2);

        job.committer.notifyOfCompletedCheckpoint(1);

        lake.assertCommitted(1);
        assertThat(lake.lake().manifests("t").read(1).segments()).hasSize(2);
    }

    @Test
    void theAggregatorPassesOnOneProposalForATopicAndNoneWhenIdle() throws Exception {
        job.publish(0);
        job.seal(0, 1);
        job.seal(1, 1);
        assertThat(job.aggregator.getOutput()).isEmpty();

        job.aggregator.prepareSnapshotPreBarrier(1);
        job.aggregator.prepareSnapshotPreBarrier(2);

        assertThat(job.aggregator.extractOutputValues())
                .hasSize(2)
                .last()
                .extracting(
                        message -> ((CommittableWithLineage<CheckpointProposals>) message)
                                .getCommittable()
                                .proposals(),
                        list(Proposal.class))
                .singleElement()
                .extracting(Proposal::segments, list(Manifest.Segment.class))
                .extracting(Manifest.Segment::partition)
                .containsExactly(0, 1);
    }

    @Test
    void whatOneWriterSealedForAnAbandonedCheckpointJoinsTheNext() throws Exception {
        job.publish(0);
        job.seal(0, 1);
        job.publish(1);
        job.checkpoint(2);

        job.committer.notifyOfCompletedCheckpoint(2);

        lake.assertCommitted(2);
        assertThat(lake.lake().manifests("t").read(1).segments())
                .extracting(Manifest.Segment::range)
                .containsExactly(new SegmentRange(0, 0, 0), new SegmentRange(0, 1, 1), new SegmentRange(1, 0, 1));
    }

    @Test
    void lostNoticesAreMadeUpForByTheNextEvenIfItsCheckpointIsEmpty() throws Exception {
        for (int entry = 0; entry < 3; entry++) {
            job.publish(entry);
            job.checkpoint(entry + 1);
        }
        job.checkpoint(4);

        job.committer.notifyOfCompletedCheckpoint(4);

        lake.assertCommitted(3);
    }

    @Test
    void aRestoreFromACheckpointWithoutItsNoticeCommitsEachMessageOnce() throws Exception {
        job.publish(0);
        job.checkpoint(1);
        job.committer.notifyOfCompletedCheckpoint(1);
        lake.assertCommitted(1);
        job.publish(1);
        OperatorSubtaskState state = job.checkpoint(2);
        job.publish(2);
        job.close();

        job = new Attempt(state);
        job.publish(3);
        job.checkpoint(3);
        job.committer.notifyOfCompletedCheckpoint(3);

        lake.assertCommitted(4);
        assertThat(lake.lake().store().list(Staging.folder("t"))).isEmpty();
    }

    @Test
    void aCheckpointDoesNotGrowWithWhatIsProposed() throws Exception {
        job.publish(0);

        assertThat(job.checkpoint(1).getStateSize()).isLessThan(500);
    }

    @Test
    void theAggregatorEmitsNothingAfterItsInputHasEnded() throws Exception {
        job.publish(0);
        job.seal(0, 1);

        job.aggregator.getOperator().finish();
        job.aggregator.prepareSnapshotPreBarrier(1);

        assertThat(job.aggregator.getOutput()).isEmpty();
    }

    @Test
    void aWriterThatCannotStageEndsTheTopicsEpochAndLeavesTheCauseForStatus() throws Exception {
        diskFull = true;
        job.publish(0);
        job.checkpoint(1);
        diskFull = false;
        job.publish(1);
        job.checkpoint(2);
        job.committer.notifyOfCompletedCheckpoint(2);

        while (!job.owner.ended().isDone()) {
            job.owner.checkpointed();
            Thread.sleep(20);
        }
        assertThat(job.owner.failure().orElseThrow()).hasMessage("No space left on device");
        assertThat(lake.lake().manifests("t").lastNumber()).isZero();
        assertThat(lake.lake().decisions("t").last().orElseThrow().failure()).contains("No space left on device");
    }

    @Test
    void aWriterThatDoesNotSeeTheJobInItsLakeEndsItForGood() throws Exception {
        job.publish(0);
        TopicBatch batch = job.last;

        try (var writer = writer(new WatchedLake(new MemoryStore(true)).sink(), 0)) {
            assertThatThrownBy(() -> writer.processElement(batch, 0))
                    .isInstanceOf(SuppressRestartsException.class)
                    .hasCauseInstanceOf(UnsharedLakeException.class);
        }
    }

    private static OneInputStreamOperatorTestHarness<TopicBatch, CommittableMessage<Proposal>> writer(
            LakeSink sink, int index) throws Exception {
        var writer = new OneInputStreamOperatorTestHarness<TopicBatch, CommittableMessage<Proposal>>(
                new SinkWriterOperatorFactory<TopicBatch, Proposal>(sink), 2, 2, index);
        writer.setup(
                CommittableMessageTypeInfo.of(sink::getWriteResultSerializer).createSerializer(null));
        writer.open();
        return writer;
    }

    /** The job between two restarts: an owner, a writer for each partition, the aggregator and the committer. */
    private final class Attempt implements AutoCloseable {
        private final Semaphore woken = new Semaphore(0);
        private final LakeSink sink = lake.sink();
        private final List<OneInputStreamOperatorTestHarness<TopicBatch, CommittableMessage<Proposal>>> writers =
                List.of(writer(sink, 0), writer(sink, 1));
        private final OneInputStreamOperatorTestHarness<
                        CommittableMessage<Proposal>, CommittableMessage<CheckpointProposals>>
                aggregator = new OneInputStreamOperatorTestHarness<>(new ProposalAggregator());
        private final OneInputStreamOperatorTestHarness<
                        CommittableMessage<CheckpointProposals>, CommittableMessage<CheckpointProposals>>
                committer = new OneInputStreamOperatorTestHarness<>(new CommitterOperatorFactory<>(sink, false, true));
        private final TopicOwner owner;
        private TopicBatch last;

        Attempt(@Nullable OperatorSubtaskState restored) throws Exception {
            aggregator.setup(CommittableMessageTypeInfo.of(() -> new RecordSerializer<>(CheckpointProposals.class))
                    .createSerializer(null));
            aggregator.open();
            if (restored != null) {
                committer.setRestoredCheckpointId(2);
                committer.initializeState(restored);
            }
            committer.open();
            owner = TopicOwner.claim(
                    new OwnerContext(
                            lake.lake(),
                            1,
                            new NodeAddress("", "", 0),
                            Limits.DEFAULTS,
                            Duration.ofHours(1),
                            InstantSource.system(),
                            Scheduler.threads("test-log"),
                            topic -> woken.release()),
                    lake.lake().topics().read("t", 1));
        }

        /** Also hands the writers whatever is replayed before it. */
        void publish(int number) throws Exception {
            WatchedLake.publish(owner, number);
            while (last == null || last.mark().entries() <= number) {
                List<TopicBatch> entry = owner.poll();
                for (TopicBatch batch : entry) {
                    writers.get(batch.batch().partition()).processElement(batch, 0);
                    last = batch;
                }
                if (entry.isEmpty()) {
                    woken.acquire();
                }
            }
        }

        void seal(int writer, long checkpoint) throws Exception {
            writers.get(writer).prepareSnapshotPreBarrier(checkpoint);
            pass(writers.get(writer), aggregator);
        }

        /** Returns the committer's state. */
        OperatorSubtaskState checkpoint(long checkpoint) throws Exception {
            seal(0, checkpoint);
            seal(1, checkpoint);
            aggregator.prepareSnapshotPreBarrier(checkpoint);
            pass(aggregator, committer);
            return committer.snapshot(checkpoint, 0);
        }

        private <T> void pass(OneInputStreamOperatorTestHarness<?, T> from, OneInputStreamOperatorTestHarness<T, ?> to)
                throws Exception {
            for (T message : from.extractOutputValues()) {
                to.processElement(message, 0);
            }
            from.getOutput().clear();
        }

        @Override
        public void close() throws Exception {
            IOUtils.closeAll(owner, writers.get(0), writers.get(1), aggregator, committer);
        }
    }

    private static final class FailingUpload implements Store.Upload {
        @Override
        public void write(byte[] bytes, int offset, int length) {}

        @Override
        public CompletableFuture<?> finish() throws IOException {
            throw new IOException("No space left on device");
        }

        @Override
        public void close() {}
    }
}
