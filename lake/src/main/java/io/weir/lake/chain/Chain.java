package io.weir.lake.chain;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Records numbered from 1 with no gaps, each written once. Definitions, decisions, manifests and runs are chains.
 *
 * <p>Whoever creates number n has seen n - 1, so two writers cannot both extend a chain from the same point.
 */
public final class Chain<T extends Record> {
    private final Store store;
    private final String folder;
    private final Class<T> type;
    private final AtomicLong knownLast = new AtomicLong();
    private volatile Map.@Nullable Entry<Long, T> lastRead;

    public Chain(Store store, String folder, Class<T> type) {
        this.store = store;
        this.folder = folder;
        this.type = type;
    }

    public String path(long number) {
        return folder + "/" + Layout.padded(number) + ".json";
    }

    /** Returns false if another record has that number. */
    public boolean create(long number, T record) throws IOException {
        return store.create(path(number), JsonRecords.encode(record));
    }

    public T read(long number) throws IOException {
        String path = path(number);
        return JsonRecords.read(store, path, type).orElseThrow(() -> new CorruptLakeException(path, "is missing"));
    }

    public boolean has(long number) throws IOException {
        return store.exists(path(number));
    }

    /** The highest number, or 0. Takes one look-up if nothing was added since the last call, else about 2 log n. */
    public long lastNumber() throws IOException {
        long present = knownLast.get();
        long step = 1;
        while (has(present + step)) {
            present += step;
            step *= 2;
        }
        for (step /= 2; step > 0; step /= 2) {
            if (has(present + step)) {
                present += step;
            }
        }
        return knownLast.accumulateAndGet(present, Math::max);
    }

    public Optional<T> last() throws IOException {
        long number = lastNumber();
        if (number == 0) {
            return Optional.empty();
        }
        Map.Entry<Long, T> known = lastRead;
        if (known == null || known.getKey() != number) {
            try {
                known = Map.entry(number, read(number));
            } catch (CorruptLakeException e) {
                // A decision is emptied once it is far from the last, which a reader that was paused can live to see.
                if (has(number + 1)) {
                    return last();
                }
                throw e;
            }
            lastRead = known;
        }
        return Optional.of(known.getValue());
    }
}
