package io.weir.upkeep.complete;

import io.weir.lake.Lake;
import io.weir.lake.decision.Completion;
import io.weir.lake.history.KeptMessages;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Micros;
import io.weir.lake.owner.TopicOwner;
import io.weir.views.parquet.RawReader;
import io.weir.views.type.EventTime;
import io.weir.views.type.Table;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Works out the {@link Completeness} of one owner's topic. A view is complete as far as the topic, or up to its first gap. */
public final class CompletenessReader {
    private static final int REMEMBERED_GAPS = 4096;

    private final Lake lake;
    private final TopicOwner owner;
    private final String topic;
    private final KeptMessages messages;

    /** By the first offset of a gap, which stays the same while nobody fills it. */
    private final Map<SegmentRange, Instant> gapStarts = new ConcurrentHashMap<>();

    public CompletenessReader(Lake lake, TopicOwner owner) {
        this.lake = lake;
        this.owner = owner;
        this.topic = owner.definition().name();
        this.messages = new KeptMessages(lake.store(), topic, RawReader::new);
    }

    /** @param wanted as for {@link TopicOwner#completion} */
    public Completeness read(List<Table> tables, Instant wanted) throws IOException {
        Completion completion = owner.completion(wanted);
        List<Completeness.OfView> views = new ArrayList<>();
        for (Table table : tables) {
            Inventory inventory = lake.inventory(topic).atLeast(completion.commit());
            OffsetSet awaited = inventory.awaited(table.view(), table.version());
            Instant until = completion.until();
            OffsetSet missing = table.unique() == null
                    ? awaited
                    : inventory
                            .totals()
                            .undeduplicated(table.view(), table.version())
                            .addAll(awaited.runs());
            for (SegmentRange gaps : OffsetSet.hull(missing.runs().stream())) {
                Instant start =
                        until == null ? null : ingestedAt(inventory, gaps).orElse(null);
                until = until == null || start == null ? null : Collections.min(List.of(until, start));
            }
            EventTime eventTime = table.eventTime();
            views.add(new Completeness.OfView(
                    table.view(),
                    table.version(),
                    until,
                    eventTime == null || until == null ? null : eventTime.completeUntil(until),
                    awaited.size(),
                    inventory.fillable(table.view(), table.version()).size()));
        }
        return new Completeness(completion.until(), views);
    }

    /** Of the range's first message, exactly: with a bound, the answer could go back when a view fails. */
    private Optional<Instant> ingestedAt(Inventory inventory, SegmentRange range) throws IOException {
        SegmentRange first = new SegmentRange(range.partition(), range.firstOffset(), range.firstOffset());
        if (!gapStarts.containsKey(first)) {
            BatchReader reader = messages.open(inventory, first).orElse(null);
            Batch batch = reader == null ? null : reader.next();
            if (gapStarts.size() >= REMEMBERED_GAPS) {
                gapStarts.clear();
            }
            if (batch != null) {
                gapStarts.put(first, Micros.toInstant(batch.ingestedAtMicros(first.firstOffset())));
            }
        }
        return Optional.ofNullable(gapStarts.get(first));
    }
}
