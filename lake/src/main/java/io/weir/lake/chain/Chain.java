package io.weir.lake.chain;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Records numbered from 1 with no gaps, each written once. Definitions, decisions, manifests and runs are chains.
 *
 * <p>Whoever creates number n has seen n - 1, so two writers cannot both extend a chain from the same point. Records at
 * or below its {@linkplain Floors floor} may be gone, and one that is there may be a paused writer's, which never counted.
 */
public final class Chain<T extends Record> {
    private static final int READ_AT_ONCE = 32;

    private final Store store;
    private final String folder;
    private final Class<T> type;
    private final FloorLookup floor;
    private final AtomicLong knownLast = new AtomicLong();
    private volatile Map.@Nullable Entry<Long, T> lastRead;

    /** One whose records are never deleted. */
    public Chain(Store store, String folder, Class<T> type) {
        this(store, folder, type, () -> 0);
    }

    public Chain(Store store, String folder, Class<T> type, FloorLookup floor) {
        this.store = store;
        this.folder = folder;
        this.type = type;
        this.floor = floor;
    }

    public String path(long number) {
        return folder + "/" + Layout.padded(number) + ".json";
    }

    /** The highest number that may have been deleted, or 0. */
    public long floor() throws IOException {
        return floor.read();
    }

    /** Returns false if another record has that number, or if the floor has passed it, whoever had it. */
    public boolean create(long number, T record) throws IOException {
        if (!store.create(path(number), JsonRecords.encode(record))) {
            return false;
        }
        if (number <= floor()) {
            store.delete(path(number));
            return false;
        }
        return true;
    }

    public T read(long number) throws IOException {
        String path = path(number);
        return JsonRecords.read(store, path, type).orElseThrow(() -> new CorruptLakeException(path, "is missing"));
    }

    /** The first few records from one number up to another, fetched together. */
    public List<T> readSome(long first, long last) throws IOException {
        List<String> paths = LongStream.rangeClosed(first, Math.min(last, first + READ_AT_ONCE - 1))
                .mapToObj(this::path)
                .toList();
        List<T> records = new ArrayList<>();
        try {
            for (byte[] content : store.readAll(paths)) {
                records.add(JsonRecords.decode(paths.get(records.size()), content, type));
            }
            return records;
        } catch (NoSuchFileException one) {
            return List.of(read(first));
        }
    }

    /** Whether the number has been taken. */
    public boolean has(long number) throws IOException {
        return store.exists(path(number)) || number <= floor();
    }

    /** The highest number, or 0. Takes one look-up and the floor if nothing was added since the last call, else about 2 log n. */
    public long lastNumber() throws IOException {
        long start = knownLast.get();
        while (true) {
            long found = search(start);
            // Afterwards, since only then does it show whether what was missing had been deleted.
            long deleted = floor();
            if (found > deleted || start == deleted) {
                return knownLast.accumulateAndGet(found, Math::max);
            }
            start = deleted;
        }
    }

    private long search(long start) throws IOException {
        long present = start;
        long step = 1;
        while (store.exists(path(present + step))) {
            present += step;
            step *= 2;
        }
        for (step /= 2; step > 0; step /= 2) {
            if (store.exists(path(present + step))) {
                present += step;
            }
        }
        return present;
    }

    public Optional<T> last() throws IOException {
        long number = lastNumber();
        if (number == 0) {
            return Optional.empty();
        }
        Map.Entry<Long, T> known = lastRead;
        if (known == null || known.getKey() != number) {
            Optional<T> record = readUnlessOutdated(number, number + 1);
            if (record.isEmpty()) {
                return last();
            }
            known = Map.entry(number, record.get());
            lastRead = known;
        }
        return Optional.of(known.getValue());
    }

    /**
     * Nothing if the record has been emptied or deleted since a later number was taken, which a reader that was paused can
     * live to see.
     */
    public Optional<T> readUnlessOutdated(long number, long later) throws IOException {
        try {
            T record = read(number);
            return number > floor() || !has(later) ? Optional.of(record) : Optional.empty();
        } catch (CorruptLakeException e) {
            if (has(later)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Reads the floor afresh. */
    public interface FloorLookup {
        long read() throws IOException;
    }
}
