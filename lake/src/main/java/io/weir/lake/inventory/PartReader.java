package io.weir.lake.inventory;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads the parts of a topic's summaries, and remembers the last few. Safe for many threads. */
final class PartReader {
    private static final int REMEMBERED = 8;

    private final Store store;
    private final String topic;
    private final Map<String, SummaryPart.Content> recent =
            Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
                @Override
                protected boolean removeEldestEntry(Map.Entry<String, SummaryPart.Content> eldest) {
                    return size() > REMEMBERED;
                }
            });

    PartReader(Store store, String topic) {
        this.store = store;
        this.topic = topic;
    }

    SummaryPart.Content read(SummaryPart part) throws IOException {
        SummaryPart.Content content = recent.get(part.name());
        if (content == null) {
            String path = Layout.summaryPart(topic, part.name());
            content = JsonRecords.read(store, path, SummaryPart.Content.class)
                    .orElseThrow(() -> new CorruptLakeException(path, "is missing"));
            recent.put(part.name(), content);
        }
        return content;
    }
}
