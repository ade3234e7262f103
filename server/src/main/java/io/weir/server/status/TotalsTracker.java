package io.weir.server.status;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a topic's {@link ManifestTotals} up to date by reading only the manifests that it has not seen. Now and then it leaves
 * them in the lake for the next process. That copy is only a short cut: any version of it is right, and so is none.
 */
final class TotalsTracker {
    static final int SAVE_EVERY = 100;

    private static final Logger LOG = LoggerFactory.getLogger(TotalsTracker.class);
    private static final int MANIFESTS_AT_ONCE = 32;

    private final Lake lake;
    private final Chain<Manifest> manifests;
    private final String path;
    private final boolean saves;
    private volatile ManifestTotals totals = ManifestTotals.NONE;
    private long saved;

    TotalsTracker(Lake lake, String topic, boolean saves) {
        this.lake = lake;
        this.manifests = lake.manifests(topic);
        this.path = Layout.privateTopic(topic) + "/totals.json";
        this.saves = saves;
    }

    /** As far as they are counted. Any thread may ask. */
    ManifestTotals totals() {
        return totals;
    }

    /** One thread at a time. */
    ManifestTotals catchUp() throws IOException {
        long last = manifests.lastNumber();
        if (last - totals.commit() > MANIFESTS_AT_ONCE) {
            load(last);
        }
        while (totals.commit() < last) {
            ManifestTotals sum = totals;
            List<String> paths = LongStream.rangeClosed(
                            sum.commit() + 1, Math.min(last, sum.commit() + MANIFESTS_AT_ONCE))
                    .mapToObj(manifests::path)
                    .toList();
            List<byte[]> contents = lake.store().readAll(paths);
            for (int index = 0; index < paths.size(); index++) {
                sum = sum.after(JsonRecords.decode(paths.get(index), contents.get(index), Manifest.class));
            }
            totals = sum;
            if (saves && sum.commit() - saved >= SAVE_EVERY) {
                save(sum);
            }
        }
        return totals;
    }

    private void load(long last) throws IOException {
        try {
            ManifestTotals stored =
                    JsonRecords.read(lake.store(), path, ManifestTotals.class).orElse(ManifestTotals.NONE);
            if (stored.commit() > totals.commit()
                    && stored.commit() <= last
                    && manifests.read(stored.commit()).committedAt().equals(stored.committedAt())) {
                totals = stored;
                saved = stored.commit();
            }
        } catch (CorruptLakeException e) {
            LOG.warn("Counting from the manifests instead", e);
        }
    }

    private void save(ManifestTotals sum) {
        saved = sum.commit();
        try {
            lake.store().put(path, JsonRecords.encode(sum));
        } catch (IOException e) {
            // An agent may have no right to write.
            LOG.debug("Cannot save {}", path, e);
        }
    }
}
