package io.weir.upkeep;

import io.weir.lake.topic.Compaction;

/**
 * What upkeep needs of the job's configuration.
 *
 * @param compaction for topics that have no setting of their own
 * @param writeTasks how many can share a backfill
 */
public record UpkeepSettings(Compaction compaction, int writeTasks) {}
