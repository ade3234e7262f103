package io.weir.lake.commit;

import io.weir.lake.Lake;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The work of one writing task: turns batches into staged files, and at each checkpoint into proposals. */
public final class Stager implements Closeable {
    private final Lake lake;
    private final DerivedFiles.Factory derivedFiles;
    private final long segmentBytes;
    private final BlockCompressor compressor = new BlockCompressor();
    private final Map<String, TopicStager> topics = new TreeMap<>();

    /** A segment rolls at each checkpoint, and when it has taken {@code segmentBytes}. */
    public Stager(Lake lake, DerivedFiles.Factory derivedFiles, long segmentBytes) {
        this.lake = lake;
        this.derivedFiles = derivedFiles;
        this.segmentBytes = segmentBytes;
    }

    public void write(TopicBatch batch) throws IOException {
        TopicStager topic = topics.get(batch.topic());
        if (topic == null || topic.epoch() < batch.epoch()) {
            if (topic != null) {
                topic.close();
            }
            topic = new TopicStager(lake, batch.topic(), batch.epoch(), derivedFiles, compressor, segmentBytes);
            topics.put(batch.topic(), topic);
        }
        if (topic.epoch() == batch.epoch()) {
            topic.write(batch);
        }
    }

    /** Finishes every open segment. Returns a proposal for each topic that had batches since the last call. */
    public List<Proposal> seal() throws IOException {
        List<Proposal> proposals = new ArrayList<>();
        for (TopicStager topic : topics.values()) {
            topic.seal().ifPresent(proposals::add);
        }
        for (TopicStager topic : topics.values()) {
            topic.awaitFinished();
        }
        return proposals;
    }

    @Override
    public void close() throws IOException {
        try (compressor) {
            for (TopicStager topic : topics.values()) {
                topic.close();
            }
        }
    }
}
