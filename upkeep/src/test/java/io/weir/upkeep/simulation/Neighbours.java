package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Lake;
import io.weir.lake.decision.Damage;
import io.weir.lake.history.LogSlice;
import io.weir.lake.history.LogTail;
import io.weir.lake.history.SliceReader;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Two more topics in the jobs' logs, with a publisher that never resends. Half of the jobs commit nothing of one of them. */
final class Neighbours {
    static final String BUSY = "u";
    static final String HELD = "held";
    static final List<String> TOPICS = List.of(BUSY, HELD);

    private final Simulation world;
    private final Map<String, TopicDefinition> definitions = new TreeMap<>();

    /** By topic and offset: what a publisher, a subscriber or a query was told. */
    private final Map<String, Map<Long, String>> told = new TreeMap<>();

    private final LogTail tail;
    private final SliceReader slices;
    private int sent;

    Neighbours(Simulation world, Lake lake) throws IOException {
        this.world = world;
        for (String topic : TOPICS) {
            definitions.put(
                    topic,
                    lake.topics()
                            .define(
                                    topic,
                                    stored -> TopicDefinition.defaults(topic).withPartitions(1)));
            told.put(topic, new TreeMap<>());
        }
        this.tail = new LogTail(lake, HELD);
        this.slices = new SliceReader(lake, HELD, null);
    }

    TopicDefinition definition(String topic) {
        return definitions.get(topic);
    }

    void publish(TopicOwner owner) {
        String topic = owner.definition().name();
        String message = topic + " " + sent++;
        try {
            owner.append(List.of(new BatchBuilder(0, 0).add(null, Map.of(), message.getBytes(UTF_8))), null)
                    .thenAccept(result ->
                            answers.add(() -> told(topic, ((AppendResult.Stored) result).firstOffsets()[0], message)));
        } catch (RefusedException e) { // It goes on with another message.
        }
    }

    /** Outside the callback, which would swallow a broken promise. */
    private final List<Runnable> answers = new ArrayList<>();

    void readAnswers() {
        answers.forEach(Runnable::run);
        answers.clear();
    }

    /** A fresh query of the held topic, which follows its entries when they are moved. */
    void query() throws IOException {
        for (LogSlice slice : tail.poll(2)) {
            slices.read(slice).forEach(batch -> delivered(HELD, batch));
            world.count("a held topic was queried");
        }
    }

    void delivered(String topic, Batch batch) {
        for (Frames frames = batch.frames(); frames.nextKept(); ) {
            told(topic, frames.offset(), new String(frames.copyPayload(), UTF_8));
        }
    }

    private void told(String topic, long offset, String message) {
        Promises.check(9, message.startsWith(topic + " "), () -> "topic " + topic + " has " + message);
        String other = told.get(topic).put(offset, message);
        Promises.check(
                3,
                other == null || other.equals(message) || world.isHarmed(),
                () -> message + " and " + other + " were both given offset " + offset);
    }

    /** Once all is committed. Nobody repairs these topics, so their last decision tells of any loss. */
    void checkLake() throws IOException {
        readAnswers();
        for (String topic : TOPICS) {
            Lake lake = new Lake(world.store);
            Map<Long, String> stored = new TreeMap<>();
            for (KeptFile segment : lake.inventory(topic).latest().list(file -> file.liveIn(Layout.SEGMENTS))) {
                BatchReader batches = new SegmentReader(world.store, segment.lakePath(topic)).messages();
                for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                    for (Frames frames = batch.frames(); frames.nextKept(); ) {
                        stored.put(frames.offset(), new String(frames.copyPayload(), UTF_8));
                    }
                }
            }
            List<Damage> damage = lake.decisions(topic).last().orElseThrow().damage();
            Promises.check(5, damage.isEmpty() || world.isHarmed(), damage::toString);
            Promises.check(
                    2, Set.copyOf(stored.values()).size() == stored.size(), () -> topic + " has a message twice");
            told.get(topic)
                    .forEach((offset, message) -> Promises.check(
                            1,
                            message.equals(stored.get(offset))
                                    || damage.stream().anyMatch(met -> excuses(met, offset)),
                            () -> message + " had offset " + offset + ", and was lost in silence"));
        }
    }

    private static boolean excuses(Damage damage, long offset) {
        return OffsetSet.of(damage.lost()).contains(new SegmentRange(0, offset, offset))
                || damage.problem().contains("without a trace");
    }
}
