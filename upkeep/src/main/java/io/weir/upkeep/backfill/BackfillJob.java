package io.weir.upkeep.backfill;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.parquet.RawReader;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;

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
        Duration span) {
    private static final long MESSAGES_PER_COMMIT = 250_000;

    /** For an active version of one of the topic's views. */
    public static BackfillJob of(TopicDefinition topic, String view, int version, LongSupplier rowBytes) {
        Retention retention = topic.retentionOrDefault();
        return new BackfillJob(
                Tables.withOnly(topic, view, version),
                view,
                version,
                new TableFiles(rowBytes),
                RawReader::new,
                MESSAGES_PER_COMMIT,
                Collections.min(List.of(retention.span(Artifact.Kind.VIEW), retention.span(Artifact.Kind.REJECTS))));
    }
}
