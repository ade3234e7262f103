package io.weir.server.status;

import io.weir.lake.log.LogMark;
import io.weir.lake.metrics.BackfillState;
import io.weir.lake.metrics.DurationCounts;
import io.weir.lake.metrics.IndexState;
import io.weir.lake.metrics.Meters;
import io.weir.lake.owner.TopicOwner;
import io.weir.server.transport.HostPort;
import io.weir.upkeep.complete.Completeness;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a topic's owner knows and the lake does not.
 *
 * @param logTrouble why the log takes no messages, if it does not
 * @param commitFailure known if the task that failed shares the owner's JVM
 * @param completeness absent until the lake has once answered in time
 */
record OwnerStatus(
        LogMark head,
        StatusReport.Live live,
        @Nullable String logTrouble,
        @Nullable String commitFailure,
        DurationCounts acks,
        DurationCounts deliveries,
        @Nullable String compactionFailure,
        @Nullable Map<String, Long> compactionBacklog,
        @Nullable Completeness completeness,
        @Nullable Map<String, BackfillState> backfills,
        @Nullable Map<String, IndexState> indexes,
        @Nullable String erasureFailure) {

    static OwnerStatus of(TopicOwner owner, Meters meters, @Nullable Completeness completeness) {
        Meters.Topic topic = meters.of(owner.definition().name());
        TopicOwner.Head head = owner.head();
        long now = System.currentTimeMillis();
        return new OwnerStatus(
                head.mark(),
                new StatusReport.Live(
                        new HostPort(owner.door().host(), owner.door().port()).toString(),
                        Arrays.stream(head.nextOffsets()).boxed().toList(),
                        Math.round(topic.messages().perSecond(now) * 10) / 10.0,
                        Math.rint(topic.bytes().perSecond(now))),
                owner.logTrouble().orElse(null),
                topic.commitFailure(),
                topic.acks().snapshot(),
                topic.deliveries().snapshot(),
                topic.compactionFailure(),
                topic.compactionBacklog(),
                completeness,
                Map.copyOf(topic.backfills()),
                Map.copyOf(topic.indexes()),
                topic.erasureFailure());
    }
}
