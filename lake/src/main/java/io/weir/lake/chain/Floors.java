package io.weir.lake.chain;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a topic's decisions and manifests may have been deleted. A floor is written before the deletion, and whoever
 * creates a record looks at it afterwards, so a writer that was paused cannot take a number that has come free.
 *
 * <p>Each floor is a new file and the highest counts, since a file that was overwritten could be lowered by a late write.
 */
public final class Floors {
    private static final Pattern NAME = Pattern.compile("00(\\d{18})-00(\\d{18})\\.json");

    private final Store store;
    private final String folder;
    /** It is there once there is a floor, which spares all other topics the listing. */
    private final String marker;

    private volatile boolean marked;

    public Floors(Store store, String topic) {
        this.store = store;
        this.folder = Layout.privateTopic(topic) + "/floors";
        this.marker = folder + ".json";
    }

    public Floor highest() throws IOException {
        return stored().stream().reduce(Floor.NONE, Floor::max);
    }

    /** Up to here the deletion is complete. */
    public Floor lowest() throws IOException {
        return stored().stream().reduce(Floor::min).orElse(Floor.NONE);
    }

    /** When this returns, what is at or below the floor may be deleted. */
    public void raise(Floor floor) throws IOException {
        if (stored().isEmpty()) {
            store.create(path(Floor.NONE), JsonRecords.encode(Floor.NONE));
            store.create(marker, JsonRecords.encode(Floor.NONE));
        }
        store.create(path(floor), JsonRecords.encode(floor));
    }

    /** Call once all that is at or below the floor is deleted. */
    public void settle(Floor floor) throws IOException {
        // It may be the highest of two, which writers raised at once.
        store.create(path(floor), JsonRecords.encode(floor));
        store.deleteAll(stored().stream()
                .filter(lower -> !lower.equals(floor) && lower.max(floor).equals(floor))
                .map(this::path)
                .toList());
    }

    private List<Floor> stored() throws IOException {
        if (!marked && !store.exists(marker)) {
            return List.of();
        }
        marked = true;
        // A folder's listing can miss both a file that comes and one that goes meanwhile.
        for (int attempt = 0; attempt < 3; attempt++) {
            List<Floor> floors = store.list(folder).stream()
                    .map(file -> NAME.matcher(file.name()))
                    .filter(Matcher::matches)
                    .map(name -> new Floor(Long.parseLong(name.group(1)), Long.parseLong(name.group(2))))
                    .toList();
            if (!floors.isEmpty()) {
                return floors;
            }
        }
        throw new CorruptLakeException(folder, "is missing");
    }

    private String path(Floor floor) {
        return folder + "/" + Layout.padded(floor.decisions()) + "-" + Layout.padded(floor.manifests()) + ".json";
    }

    /** The highest numbers that may be deleted. Unless {@code manifests} is 0, the next commit has a summary. */
    public record Floor(long decisions, long manifests) {
        public static final Floor NONE = new Floor(0, 0);

        Floor min(Floor other) {
            return new Floor(Math.min(decisions, other.decisions), Math.min(manifests, other.manifests));
        }

        public Floor max(Floor other) {
            return new Floor(Math.max(decisions, other.decisions), Math.max(manifests, other.manifests));
        }
    }
}
