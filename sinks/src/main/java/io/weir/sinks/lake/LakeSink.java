package io.weir.sinks.lake;

import io.weir.connector.RecordSerializer;
import io.weir.lake.commit.Proposal;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.CorruptLakeException;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * Lands batches as segments, raw Parquet and views, and commits them when a checkpoint completes.
 *
 * <p>Each partition must go to one writer, and checkpoints must be aligned. Then what the writers have sealed at a
 * barrier is a consistent cut of each topic's log.
 */
public final class LakeSink
        implements Sink<TopicBatch>,
                SupportsCommitter<CheckpointProposals>,
                SupportsPreCommitTopology<Proposal, CheckpointProposals> {
    private static final long serialVersionUID = 1L;

    private final SinkSettings settings;

    public LakeSink(SinkSettings settings) {
        this.settings = settings;
    }

    @Override
    public SinkWriter<TopicBatch> createWriter(WriterInitContext context) throws IOException {
        return new LakeWriter(settings);
    }

    @Override
    public DataStream<CommittableMessage<CheckpointProposals>> addPreCommitTopology(
            DataStream<CommittableMessage<Proposal>> proposals) {
        TypeInformation<CommittableMessage<CheckpointProposals>> type =
                CommittableMessageTypeInfo.of(() -> new RecordSerializer<>(CheckpointProposals.class));
        return proposals
                .global()
                .transform("aggregate", type, new ProposalAggregator())
                .uid("aggregate")
                .setParallelism(1)
                .setMaxParallelism(1)
                // Flink gives the committer the writers' parallelism. Only its first task gets any work.
                .global();
    }

    @Override
    public Committer<CheckpointProposals> createCommitter(CommitterInitContext context) throws IOException {
        return new LakeCommitter(settings, context);
    }

    @Override
    public SimpleVersionedSerializer<Proposal> getWriteResultSerializer() {
        return new RecordSerializer<>(Proposal.class);
    }

    @Override
    public SimpleVersionedSerializer<CheckpointProposals> getCommittableSerializer() {
        return new ForgetfulSerializer();
    }

    /**
     * How proposals are kept in a checkpoint: as nothing. After a restore they would belong to an epoch that is over, whose
     * messages are committed or will be replayed. So checkpoints stay tiny, and any of them is as good as any other.
     */
    private static final class ForgetfulSerializer implements SimpleVersionedSerializer<CheckpointProposals> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(CheckpointProposals proposals) {
            return new byte[0];
        }

        @Override
        public CheckpointProposals deserialize(int version, byte[] bytes) throws IOException {
            CorruptLakeException.checkFormat("the committer's state", version, getVersion());
            return new CheckpointProposals(List.of());
        }
    }
}
