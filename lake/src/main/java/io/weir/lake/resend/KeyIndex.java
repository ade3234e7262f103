package io.weir.lake.resend;

import java.io.IOException;
import java.nio.IntBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds an idempotency key among those that one decision names. It never changes, and any thread may use it.
 *
 * <p>It has 32 bits of each key's hash at hand, and reads the lake only where those match: for a resend, and for one new
 * key in fifty once there are 86 million, which is a day of 1,000 a second.
 */
public final class KeyIndex {
    private final KeyRunFiles files;
    private final Map<KeyRun, IntBuffer> tags;

    public KeyIndex(KeyRunFiles files) {
        this(files, Map.of());
    }

    private KeyIndex(KeyRunFiles files, Map<KeyRun, IntBuffer> tags) {
        this.files = files;
        this.tags = tags;
    }

    /** The index of these runs. It loads only those that this one lacks. */
    public KeyIndex advanceTo(List<KeyRun> runs) throws IOException {
        Map<KeyRun, IntBuffer> next = new HashMap<>();
        for (KeyRun run : runs) {
            IntBuffer known = tags.get(run);
            next.put(run, known == null ? files.tags(run) : known);
        }
        return next.keySet().equals(tags.keySet()) ? this : new KeyIndex(files, next);
    }

    /** The latest receipt with this one's key, which may have expired. */
    public Optional<Receipt> find(Receipt request) throws IOException {
        KeyRecord wanted = KeyRecord.of(request);
        KeyRecord latest = null;
        for (Map.Entry<KeyRun, IntBuffer> run : tags.entrySet()) {
            IntBuffer sorted = run.getValue();
            for (int at = firstAtLeast(sorted, wanted.tag());
                    at < sorted.limit() && sorted.get(at) == wanted.tag();
                    at++) {
                KeyRecord found = files.record(run.getKey(), at);
                if (KeyRecord.BY_HASH.compare(found, wanted) == 0
                        && (latest == null || found.timeMicros() > latest.timeMicros())) {
                    latest = found;
                }
            }
        }
        return Optional.ofNullable(latest).map(found -> found.toReceipt(request.producer()));
    }

    private static int firstAtLeast(IntBuffer sorted, int tag) {
        int low = 0;
        for (int high = sorted.limit(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (sorted.get(middle) < tag) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
