package io.weir.sinks.lake;

import io.weir.lake.commit.Proposal;
import java.util.List;

/** All that the writers staged before one checkpoint's barrier, as one proposal for each topic. */
public record CheckpointProposals(List<Proposal> proposals) {}
