package io.weir.sinks.lake;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.Scheduler;
import io.weir.lake.Shared;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Proposal;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Collection;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.jspecify.annotations.Nullable;

/** Hands the cut of each completed checkpoint to the lake's committer, which works in the background. */
final class LakeCommitter implements org.apache.flink.api.connector.sink2.Committer<Cut> {
    private final Shared.Lease<Lake> lake;
    private final @Nullable Committer committer;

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
    }

    @Override
    public void commit(Collection<CommitRequest<Cut>> requests) {
        for (CommitRequest<Cut> request : requests) {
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
        lake.close();
    }
}
