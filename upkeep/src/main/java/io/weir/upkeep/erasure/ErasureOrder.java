package io.weir.upkeep.erasure;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * An erasure that has begun. It names the messages by their offsets, so it holds nothing of them. Whoever owns the topic carries it
 * out, and then deletes it.
 *
 * @param afterCommit the topic's last commit when it began
 * @param messages an encoded {@link RowSet}
 * @param settled as {@link Erasure.Dependents#settledRows} gave them before the first rewrite
 */
@Checksummed
public record ErasureOrder(String id, long afterCommit, byte[] messages, Map<String, byte[]> settled) {
    public static ErasureOrder save(Store store, String topic, long afterCommit, RowSet messages) throws IOException {
        return new ErasureOrder(
                        Layout.padded(afterCommit) + "-" + UUID.randomUUID(), afterCommit, messages.encode(), Map.of())
                .save(store, topic);
    }

    private ErasureOrder save(Store store, String topic) throws IOException {
        store.put(path(topic), JsonRecords.encode(this));
        return this;
    }

    void saveSettled(Store store, String topic, Map<String, byte[]> rows) throws IOException {
        new ErasureOrder(id, afterCommit, messages, rows).save(store, topic);
    }

    public static Optional<ErasureOrder> oldest(Store store, String topic) throws IOException {
        for (Store.Entry file : store.list(Layout.erasures(topic))) {
            Optional<ErasureOrder> order = JsonRecords.read(store, file.path(), ErasureOrder.class);
            if (order.isPresent()) {
                return order;
            }
        }
        return Optional.empty();
    }

    String path(String topic) {
        return Layout.erasures(topic) + "/" + id + ".json";
    }
}
