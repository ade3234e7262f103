package io.weir.lake.decision;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/** Every message that was or will be ingested before this time is in a commit up to this one. Once true, it stays so. */
public record Completion(long commit, Instant until) {
    /** What the topic's owner last left for queries, which cannot ask it. */
    public static Optional<Completion> saved(Store store, String topic) throws IOException {
        return JsonRecords.read(store, path(topic), Completion.class);
    }

    public void save(Store store, String topic) throws IOException {
        store.put(path(topic), JsonRecords.encode(this));
    }

    private static String path(String topic) {
        return Layout.privateTopic(topic) + "/complete.json";
    }
}
