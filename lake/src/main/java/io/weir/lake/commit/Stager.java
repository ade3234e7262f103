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
            try {
                topic.write(batch);
            } catch (IOException e) {
                throw noted(batch.topic(), e);
            }
        }
    }

    /** Finishes every open segment. Returns a proposal for each topic that had batches since the last call. */
    public List<Proposal> seal() throws IOException {
        List<Proposal> proposals = new ArrayList<>();
        forEachTopic(topic -> topic.seal().ifPresent(proposals::add));
        forEachTopic(TopicStager::awaitFinished);
        return proposals;
    }

    private void forEachTopic(Step step) throws IOException {
        for (Map.Entry<String, TopicStager> topic : topics.entrySet()) {
            try {
                step.take(topic.getValue());
            } catch (IOException e) {
                throw noted(topic.getKey(), e);
            }
        }
    }

    private IOException noted(String topic, IOException failure) {
        lake.meters().of(topic).commitFailed(failure);
        return failure;
    }

    @Override
    public void close() throws IOException {
        for (TopicStager topic : topics.values()) {
            topic.close();
        }
    }

    private interface Step {
        void take(TopicStager topic) throws IOException;
    }
}
