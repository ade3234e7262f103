package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.decision.Completion;
import io.weir.lake.history.LogSlice;
import io.weir.lake.history.LogTail;
import io.weir.lake.history.SliceReader;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Micros;
import io.weir.lake.owner.TopicOwner;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Those who ask owners how far the topic is complete, and a fresh query, with the checks of what they were told. */
final class Observers {
    private final Simulation world;
    private final Map<SegmentRange, Long> ingestedAt = new HashMap<>();
    private final List<Completion> told = new ArrayList<>();
    private final Map<Long, List<Long>> offsetsAtCommit = new HashMap<>();
    private final Set<String> queried = new HashSet<>();
    private final OffsetSet seen = new OffsetSet();
    private final List<LogSlice> unread = new ArrayList<>();
    private final LogTail tail;
    private final SliceReader slices;
    private Instant highest = Instant.MIN;

    Observers(Simulation world) {
        this.world = world;
        Lake lake = new Lake(world.store);
        this.tail = new LogTail(lake, Simulation.TOPIC);
        this.slices = new SliceReader(lake, Simulation.TOPIC, null);
        offsetsAtCommit.put(0L, List.of());
    }

    void ask(TopicOwner owner) throws IOException {
        Instant before = highest;
        Completion answer = owner.completion(world.random.nextBoolean() ? owner.now() : Instant.EPOCH);
        Promises.check(10, !answer.until().isBefore(before), () -> "complete until " + before + ", and then " + answer);
        highest = answer.until().isAfter(highest) ? answer.until() : highest;
        told.add(answer);
        if (Micros.of(answer.until()) > owner.head().mark().timeMicros()) {
            world.count("complete beyond the last message");
        }
    }

    /** A slice is read some time after it was found, as on another machine. */
    void query() throws IOException {
        for (LogSlice slice : tail.poll(1 + world.random.nextInt(3))) {
            unread.add(slice.without(seen.runs()));
            seen.addAll(slice.offsets());
        }
        while (!unread.isEmpty() && world.random.nextInt(3) > 0) {
            LogSlice slice = unread.remove(0);
            if (OffsetSet.before(world.lastDecision().nextOffsets()).overlapsAny(slice.offsets())) {
                world.count("a slice was committed before it was read");
            }
            for (Batch batch : slices.read(slice)) {
                // If a recovery does not keep these, their offsets will be given to others.
                world.promises.delivered(batch);
                world.count("the log was queried");
                for (Frames frames = batch.frames(); frames.next(); ) {
                    String place = batch.partition() + "@" + frames.offset();
                    Promises.check(11, queried.add(place), () -> "a query got " + place + " twice");
                }
            }
        }
    }

    void committed(Manifest manifest) {
        offsetsAtCommit.put(manifest.commit(), manifest.nextOffsets());
    }

    void ingested(int partition, Frames message) {
        ingestedAt.put(new SegmentRange(partition, message.offset(), message.offset()), message.ingestedAtMicros());
    }

    /** Once all is committed, and has been read. */
    void check() {
        for (Completion answer : Set.copyOf(told)) {
            OffsetSet committed = OffsetSet.before(offsetsAtCommit.get(answer.commit()));
            ingestedAt.forEach((place, micros) -> Promises.check(
                    10,
                    micros >= Micros.of(answer.until()) || committed.contains(place),
                    () -> place + " was ingested at " + Micros.toInstant(micros) + ", and is not in " + answer));
        }
    }
}
