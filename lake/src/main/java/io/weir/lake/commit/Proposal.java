package io.weir.lake.commit;

import io.weir.lake.decision.Hold;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What has been staged for one topic, and how much of its log that covers. Each writer makes one at a checkpoint.
 * Merged, they are a consistent cut of the log, and can be committed.
 *
 * @param epoch as in {@link TopicBatch}
 * @param backfilled what the versions that are being filled have made of those segments
 * @param moves from staged paths to final ones
 * @param hold present if the topic cannot commit this or anything after it
 * @param failure why a writer has dropped its part. The same follows, but a new epoch may succeed
 */
public record Proposal(
        String topic,
        long epoch,
        LogMark mark,
        List<Manifest.Segment> segments,
        List<Manifest.Segment> backfilled,
        Map<String, String> moves,
        byte[] receipts,
        @Nullable Hold hold,
        @Nullable String failure) {
    /** Joins proposals of one topic and epoch. Each writer's must be in the order in which it made them. */
    public static Proposal merge(List<Proposal> proposals) {
        Proposal first = proposals.get(0);
        LogMark mark = first.mark();
        List<Manifest.Segment> segments = new ArrayList<>();
        List<Manifest.Segment> backfilled = new ArrayList<>();
        Map<String, String> moves = new TreeMap<>();
        ByteArrayOutputStream receipts = new ByteArrayOutputStream();
        Hold hold = null;
        String failure = null;
        for (Proposal proposal : proposals) {
            mark = proposal.mark().entries() > mark.entries() ? proposal.mark() : mark;
            segments.addAll(proposal.segments());
            backfilled.addAll(proposal.backfilled());
            moves.putAll(proposal.moves());
            receipts.writeBytes(proposal.receipts());
            hold = hold == null ? proposal.hold() : hold;
            failure = failure == null ? proposal.failure() : failure;
        }
        segments.sort(
                Comparator.comparingInt(Manifest.Segment::partition).thenComparingLong(Manifest.Segment::firstOffset));
        return new Proposal(
                first.topic(), first.epoch(), mark, segments, backfilled, moves, receipts.toByteArray(), hold, failure);
    }

    /** Merges all that writers proposed before one barrier into one for each topic, dropping older epochs. */
    public static List<Proposal> mergeByTopic(List<Proposal> proposals) {
        Map<String, NavigableMap<Long, List<Proposal>>> byTopic = new TreeMap<>();
        for (Proposal proposal : proposals) {
            byTopic.computeIfAbsent(proposal.topic(), topic -> new TreeMap<>())
                    .computeIfAbsent(proposal.epoch(), epoch -> new ArrayList<>())
                    .add(proposal);
        }
        return byTopic.values().stream()
                .map(byEpoch -> merge(byEpoch.lastEntry().getValue()))
                .toList();
    }
}
