package io.weir.sinks.lake;

import io.weir.lake.chain.Records;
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
        implements Sink<TopicBatch>, SupportsCommitter<Cut>, SupportsPreCommitTopology<Proposal, Cut> {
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
    public DataStream<CommittableMessage<Cut>> addPreCommitTopology(
            DataStream<CommittableMessage<Proposal>> proposals) {
        TypeInformation<CommittableMessage<Cut>> type =
                CommittableMessageTypeInfo.of(() -> new CommittableSerializer<>(Cut.class));
        return proposals
                .global()
                .transform("aggregate", type, new CutAggregator())
                .uid("aggregate")
                .setParallelism(1)
                .setMaxParallelism(1)
                // Flink gives the committer the writers' parallelism. Only its first task gets any work.
                .global();
    }

    @Override
    public Committer<Cut> createCommitter(CommitterInitContext context) throws IOException {
        return new LakeCommitter(settings, context);
    }

    @Override
    public SimpleVersionedSerializer<Proposal> getWriteResultSerializer() {
        return new CommittableSerializer<>(Proposal.class);
    }

    @Override
    public SimpleVersionedSerializer<Cut> getCommittableSerializer() {
        return new ForgetfulSerializer();
    }

    /**
     * How a cut is kept in a checkpoint: as nothing. After a restore it would belong to an epoch that is over, whose
     * messages are committed or will be replayed. So checkpoints stay tiny, and any of them is as good as any other.
     */
    private static final class ForgetfulSerializer implements SimpleVersionedSerializer<Cut> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Cut cut) {
            return new byte[0];
        }

        @Override
        public Cut deserialize(int version, byte[] bytes) throws IOException {
            CorruptLakeException.checkFormat("the committer's state", version, getVersion());
            return new Cut(List.of());
        }
    }

    private record CommittableSerializer<T extends Record>(Class<T> type) implements SimpleVersionedSerializer<T> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(T value) {
            return Records.encode(value);
        }

        @Override
        public T deserialize(int version, byte[] bytes) throws IOException {
            CorruptLakeException.checkFormat("a committable", version, getVersion());
            return Records.decode("a committable", bytes, type);
        }
    }
}
