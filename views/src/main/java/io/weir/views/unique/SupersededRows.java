package io.weir.views.unique;

import static java.util.Objects.requireNonNull;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.store.RangeReader;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Rows of a view that its keyed table leaves out, by their partition folders. */
public final class SupersededRows {
    private final Map<String, RowSet> byFolder = new TreeMap<>();

    /** The set itself, for adding to. The folder is as {@link KeptFile#folder} gives it. */
    public RowSet in(String folder) {
        return byFolder.computeIfAbsent(folder, key -> new RowSet());
    }

    /** A copy of those among the rows of a view's file. */
    public RowSet of(KeptFile file) {
        return byFolder.getOrDefault(file.folder(), new RowSet()).within(file.offsets());
    }

    public long countOf(KeptFile file) {
        RowSet rows = byFolder.get(file.folder());
        return rows == null ? 0 : rows.countWithin(file.offsets());
    }

    public long size() {
        return byFolder.values().stream().mapToLong(RowSet::size).sum();
    }

    public SupersededRows addAll(SupersededRows others) {
        others.byFolder.forEach((folder, rows) -> in(folder).addAll(rows));
        return this;
    }

    public SupersededRows removeAll(SupersededRows others) {
        byFolder.forEach((folder, rows) -> rows.removeAll(others.byFolder.getOrDefault(folder, new RowSet())));
        return this;
    }

    /** A copy of those of these offsets. */
    public SupersededRows within(List<SegmentRange> offsets) {
        SupersededRows part = new SupersededRows();
        byFolder.forEach((folder, rows) -> part.byFolder.put(folder, rows.within(offsets)));
        return part;
    }

    public List<SegmentRange> hull() {
        return OffsetSet.hull(byFolder.values().stream().flatMap(rows -> rows.hull().stream()));
    }

    public byte[] encode() {
        Map<String, byte[]> encoded = new TreeMap<>();
        byFolder.values().removeIf(RowSet::isEmpty);
        byFolder.forEach((folder, rows) -> encoded.put(folder, rows.encode()));
        return JsonRecords.encode(new Stored(encoded));
    }

    /** Throws {@link CorruptLakeException} if the file is not as it was committed. */
    static SupersededRows read(Store store, String topic, KeptFile file) throws IOException {
        String path = file.lakePath(topic);
        byte[] bytes = store.read(path).orElseThrow(() -> new NoSuchFileException(path));
        Sha256.check(RangeReader.of(bytes), path, bytes.length, requireNonNull(file.sha256()));
        return decode(path, bytes);
    }

    /** @param path for errors */
    public static SupersededRows decode(String path, byte[] bytes) throws IOException {
        SupersededRows rows = new SupersededRows();
        for (Map.Entry<String, byte[]> folder :
                JsonRecords.decode(path, bytes, Stored.class).folders().entrySet()) {
            rows.byFolder.put(folder.getKey(), RowSet.decode(folder.getValue()));
        }
        return rows;
    }

    record Stored(Map<String, byte[]> folders) {}
}
