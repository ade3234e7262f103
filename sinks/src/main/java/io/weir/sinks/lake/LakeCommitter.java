package io.weir.sinks.lake;

import static java.util.Objects.requireNonNull;

import io.weir.connector.PolledGauges;
import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Proposal;
import io.weir.lake.metrics.Meters;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Collection;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.jspecify.annotations.Nullable;

/** Hands the proposals of each completed checkpoint to the lake's committer, which works in the background. */
final class LakeCommitter implements org.apache.flink.api.connector.sink2.Committer<CheckpointProposals> {
    private final SharedResource.Lease<Lake> lake;
    private final @Nullable Committer committer;
    private final @Nullable PolledGauges gauges;

    LakeCommitter(SinkSettings settings, CommitterInitContext context) throws IOException {
        this.lake = settings.lake().acquire();
        this.committer = context.getTaskInfo().getIndexOfThisSubtask() != 0
                ? null
                : new Committer(
                        lake.value(),
                        Scheduler.threads("weir-commit"),
                        InstantSource.system(),
                        settings.resendWindow(),
                        settings.listeners().create(lake.value()));
        Meters meters = lake.value().meters();
        this.gauges = committer == null ? null : PolledGauges.register(context.metricGroup(), meters::commitSamples);
    }

    @Override
    public void commit(Collection<CommitRequest<CheckpointProposals>> requests) {
        for (CommitRequest<CheckpointProposals> request : requests) {
            for (Proposal proposal : request.getCommittable().proposals()) {
                requireNonNull(committer).submit(proposal);
            }
        }
    }

    @Override
    public void close() {
        if (committer != null) {
            committer.close();
        }
        if (gauges != null) {
            gauges.close();
        }
        lake.close();
    }
}
