package io.weir.upkeep.backfill;

import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.topic.TopicDefinition;
import java.time.Duration;

/**
 * What to backfill, and with what.
 *
 * @param definition of the topic as if this view were its only output
 * @param messagesPerCommit a commit follows the segment that reaches this many, so a crash undoes little more
 * @param span how far apart the ingest times may be in what is built from a merged file
 */
public record BackfillJob(
        TopicDefinition definition,
        String view,
        int version,
        DerivedFiles.Factory writers,
        RawMessages.FileFormat raw,
        long messagesPerCommit,
        Duration span) {}
