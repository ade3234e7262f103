package io.weir.lake.segment;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.topic.TopicDefinition;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Makes the files that go with one segment: raw Parquet, views and rejects. One thread uses it. Closing it unfinished
 * discards them.
 *
 * <p>An {@link IOException} means that the store failed. Nothing in a message causes one: that ends in a reject, or in
 * the failure of a view.
 */
public interface DerivedFiles extends Closeable {
    /** Takes the next messages of the segment. The batch's array may be kept. */
    void write(Batch batch) throws IOException, RequiredViewException;

    Result finish(SegmentRange range) throws IOException, RequiredViewException;

    /**
     * The staged files, and each view's counts by its name.
     *
     * @param incoming the counts of versions that are being filled, while those before them have the views' names
     */
    record Result(List<StagedFile> files, Map<String, ViewCounts> views, Map<String, ViewCounts> incoming) {
        public Result(List<StagedFile> files, Map<String, ViewCounts> views) {
            this(files, views, Map.of());
        }

        public boolean isIncoming(Artifact file) {
            ViewCounts counts = file.view() == null ? null : incoming.get(file.view());
            return counts != null && Objects.equals(file.version(), counts.version());
        }
    }

    /** Starts the files of each segment of one writing task, which share its memory. One thread uses it. */
    interface Factory {
        DerivedFiles start(TopicDefinition definition, int partition, Staging staging) throws IOException;
    }
}
