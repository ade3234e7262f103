package io.weir.upkeep.audit;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.SegmentIndex;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/** Reads one committed file through, a few megabytes at a time. */
final class FileCheck {
    private final Store store;
    private final RowCounter rowCounter;

    FileCheck(Store store, RowCounter rowCounter) {
        this.store = store;
        this.rowCounter = rowCounter;
    }

    /**
     * Returns the file's size.
     *
     * @throws NoSuchFileException if it is missing
     * @throws CorruptLakeException if it is not what was committed
     */
    long check(String path, KeptFile listed) throws IOException {
        long bytes = store.size(path).orElseThrow(() -> new NoSuchFileException(path));
        String sha256 = listed.sha256();
        if (sha256 != null) {
            expect(path, bytes, listed.bytes(), "bytes", listed);
        }
        // Before the hash, because a frame's checksum also tells where the damage is.
        if (listed.kind() == Artifact.Kind.SEGMENT) {
            checkFrames(path, listed);
        }
        if (sha256 != null && !Sha256.of(store, path, bytes).equals(sha256)) {
            throw new CorruptLakeException(path, "does not have the SHA-256 that commit " + listed.commit() + " gives");
        }
        if (path.endsWith(".parquet")) {
            expect(path, rowCounter.rows(store, path, bytes), listed.rows(), "rows", listed);
        }
        return bytes;
    }

    private void checkFrames(String path, KeptFile listed) throws IOException {
        SegmentReader reader = new SegmentReader(store, path);
        SegmentIndex index = reader.index();
        SegmentRange found =
                new SegmentRange(index.partition(), index.blocks().get(0).firstOffset(), index.lastOffset());
        if (!found.equals(listed.range())) {
            throw new CorruptLakeException(
                    path,
                    "holds " + found.describe() + ", and commit " + listed.commit() + " gives "
                            + listed.range().describe());
        }
        for (int block = 0; block < reader.blockCount(); block++) {
            reader.read(block);
        }
    }

    private static void expect(String path, long found, long given, String unit, KeptFile listed)
            throws CorruptLakeException {
        if (found != given) {
            throw new CorruptLakeException(
                    path, "has " + found + " " + unit + ", and commit " + listed.commit() + " gives " + given);
        }
    }
}
