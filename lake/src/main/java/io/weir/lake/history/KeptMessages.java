package io.weir.lake.history;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Committed messages by their offsets, from segments, or else from raw Parquet. */
public record KeptMessages(Store store, String topic, RawMessages.FileFormat raw) {
    /** Where messages are kept, the cheapest to read first. */
    public static final List<String> TABLES = List.of(Layout.SEGMENTS, Layout.RAW);

    /** The live files of one of those tables that have the range. None unless they have all of it. */
    public static List<KeptFile> files(Inventory inventory, String table, SegmentRange range) throws IOException {
        List<KeptFile> files = table.equals(Layout.RAW)
                ? RawMessages.files(inventory, range)
                : inventory.list(group -> group.liveIn(table) && group.overlaps(range));
        return OffsetSet.of(files.stream()
                                .flatMap(file -> file.offsets().stream())
                                .toList())
                        .contains(range)
                ? files
                : List.of();
    }

    /** Nothing if the range is no longer kept. */
    public Optional<BatchReader> open(Inventory inventory, SegmentRange range) throws IOException {
        for (String table : TABLES) {
            List<KeptFile> files = files(inventory, table, range);
            if (!files.isEmpty()) {
                return Optional.of(open(files, range));
            }
        }
        return Optional.empty();
    }

    public BatchReader open(List<KeptFile> files, SegmentRange range) {
        return files.get(0).kind() == Artifact.Kind.RAW
                ? RawMessages.open(store, topic, range, files, raw)
                : BatchReader.concat(files.stream()
                        .<BatchReader.Opener>map(file -> () -> new SegmentReader(store, file.lakePath(topic))
                                .messages(range.firstOffset(), range.lastOffset()))
                        .toList());
    }
}
