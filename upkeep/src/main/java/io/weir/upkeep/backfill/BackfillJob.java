package io.weir.upkeep.backfill;

import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.topic.TopicDefinition;

/**
 * What to backfill, and with what.
 *
 * @param definition of the topic as if this view were its only output
 * @param messagesPerCommit a commit follows the segment that reaches this many, so a crash undoes little more
 */
public record BackfillJob(
        TopicDefinition definition,
        String view,
        int version,
        DerivedFiles.Factory writers,
        BatchReader.FromRaw raw,
        long messagesPerCommit) {}
