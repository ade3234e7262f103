package io.weir.lake.segment;

import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchReader;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/** Messages, read from raw Parquet. */
public final class RawMessages {
    private RawMessages() {}

    /** The files must be all that have rows of the range. They have none for blanks, so those are made again. */
    public static BatchReader open(
            Store store, String topic, SegmentRange range, List<KeptFile> files, RawMessages.FileFormat format) {
        List<BatchReader.Opener> byDay = files.stream()
                .sorted(Comparator.comparing(KeptFile::folder).thenComparing(KeptFile.OLDEST_FIRST))
                .<BatchReader.Opener>map(file -> () -> {
                    // Unlike a segment's messages, these have no checksums of their own.
                    Sha256.check(store, file.lakePath(topic), file.bytes(), requireNonNull(file.sha256()));
                    return format.open(store, file.lakePath(topic), file.bytes(), range);
                })
                .toList();
        return new BlankFiller(BatchReader.concat(byDay), range, 0);
    }

    /** The live files that have rows of the range. None unless they have all its messages. */
    public static List<KeptFile> files(Inventory inventory, SegmentRange range) throws IOException {
        return OffsetSet.of(inventory.totals().inRaw()).contains(range)
                ? inventory.list(group -> group.liveIn(Layout.RAW) && group.overlaps(range))
                : List.of();
    }

    /** Opens the rows of some offsets in raw Parquet, which this module cannot read itself. */
    public interface FileFormat {
        BatchReader open(Store store, String path, long bytes, SegmentRange range) throws IOException;
    }
}
