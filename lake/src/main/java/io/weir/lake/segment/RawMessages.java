package io.weir.lake.segment;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A segment's messages, read from its raw Parquet. */
public final class RawMessages implements BatchReader {
    private final Store store;
    private final String topic;
    private final int partition;
    private final Iterator<Artifact> files;
    private final FromRaw format;
    private BatchReader file = () -> null;

    private RawMessages(Store store, String topic, int partition, List<Artifact> files, FromRaw format) {
        this.store = store;
        this.topic = topic;
        this.partition = partition;
        this.files = files.iterator();
        this.format = format;
    }

    /** The files must be all of the segment's, in order. They have no rows for blanks, so those are made again. */
    public static BatchReader open(
            Store store, String topic, SegmentRange range, List<Artifact> files, FromRaw format) {
        return new BlankFiller(new RawMessages(store, topic, range.partition(), files, format), range, 0);
    }

    @Override
    public @Nullable Batch next() throws IOException {
        Batch batch = file.next();
        while (batch == null && files.hasNext()) {
            Artifact artifact = files.next();
            String path = Layout.topic(topic) + "/" + artifact.path();
            // Unlike a segment's messages, these have no checksums of their own.
            if (!Sha256.of(store, path, artifact.bytes()).equals(artifact.sha256())) {
                throw new CorruptLakeException(path, "does not have the SHA-256 that its manifest gives");
            }
            file = format.open(store, path, artifact.bytes(), partition);
            batch = file.next();
        }
        return batch;
    }
}
