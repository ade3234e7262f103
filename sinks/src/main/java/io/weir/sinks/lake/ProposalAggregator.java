package io.weir.sinks.lake;

import io.weir.lake.commit.Proposal;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Gathers the writers' proposals, and passes them on together when the barriers have aligned. What a writer sealed
 * for a checkpoint that was abandoned joins the next ones, whatever checkpoint it names.
 */
final class ProposalAggregator extends AbstractStreamOperator<CommittableMessage<CheckpointProposals>>
        implements OneInputStreamOperator<CommittableMessage<Proposal>, CommittableMessage<CheckpointProposals>> {
    private static final long serialVersionUID = 1L;

    private final List<Proposal> proposals = new ArrayList<>();

    @Override
    public void processElement(StreamRecord<CommittableMessage<Proposal>> element) {
        if (element.getValue() instanceof CommittableWithLineage<Proposal> committable) {
            proposals.add(committable.getCommittable());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
        if (!proposals.isEmpty()) {
            CheckpointProposals merged = new CheckpointProposals(Proposal.mergeByTopic(proposals));
            proposals.clear();
            output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, checkpoint, 1, 0)));
            output.collect(new StreamRecord<>(new CommittableWithLineage<>(merged, checkpoint, 0)));
        }
    }

    @Override
    public void finish() {
        // Nothing may be emitted after this. The log has these messages, and the next job commits them.
        proposals.clear();
    }
}
