package io.weir.lake.log;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** A lake's shared logs. This process keeps one index of each while it has use or room for it. */
public final class SharedLogs {
    private final Store store;
    private final Map<String, SoftReference<SharedLog>> known = new HashMap<>();

    public SharedLogs(Store store) {
        this.store = store;
    }

    /** One that nobody has used. Nothing is stored before its first block. */
    public SharedLog begin(Instant now) {
        return named(now.toEpochMilli() + "-" + UUID.randomUUID());
    }

    public synchronized SharedLog named(String name) {
        SoftReference<SharedLog> kept = known.get(name);
        SharedLog log = kept == null ? null : kept.get();
        if (log == null) {
            log = new SharedLog(store, name);
            known.values().removeIf(other -> other.refersTo(null));
            known.put(name, new SoftReference<>(log));
        }
        return log;
    }

    /** Those that still have blocks, and that someone has begun to close. */
    public List<SharedLog> abandoned() throws IOException {
        Map<String, List<Store.Entry>> byLog = store.list(Layout.SHARED_LOGS).stream()
                .collect(Collectors.groupingBy(
                        file -> file.path()
                                .substring(Layout.SHARED_LOGS.length() + 1)
                                .replaceFirst("/.*", ""),
                        LinkedHashMap::new,
                        Collectors.toList()));
        return byLog.entrySet().stream()
                .filter(log -> log.getValue().stream().anyMatch(ChunkFolder::holdsEntries)
                        && log.getValue().stream().anyMatch(file -> file.name().equals(ChunkFolder.CLOSING)))
                .map(log -> named(log.getKey()))
                .toList();
    }
}
