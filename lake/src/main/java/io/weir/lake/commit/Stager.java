package io.weir.lake.commit;

import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.log.LogEntry;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.store.LocalFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The work of one writing task: turns batches into staged files, and at each checkpoint into proposals. If one topic's
 * files cannot be written, its proposal says so, and the other topics go on.
 */
public final class Stager implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Stager.class);

    /** A batch above this is one large message. */
    private static final int WIDE_BYTES = 2 * LogEntry.BATCH_BYTES;

    private static final int COPIES_OF_A_WIDE_BATCH = 8;

    private final Lake lake;
    private final MemoryBudget.WriterShare memory;
    private final DerivedFiles.Factory derivedFiles;
    private final long segmentBytes;
    private final BlockCompressor compressor;
    private final BatchSpool spool;
    private final Map<String, TopicStager> topics = new TreeMap<>();

    /**
     * A segment rolls at each checkpoint, and when it has taken {@code segmentBytes}.
     *
     * @param derivedFiles is given the heap that rows may take
     */
    public Stager(Lake lake, Function<LongSupplier, DerivedFiles.Factory> derivedFiles, long segmentBytes) {
        this(lake, derivedFiles, segmentBytes, LocalFiles::temporarySpace, LocalFiles::temporary);
    }

    Stager(
            Lake lake,
            Function<LongSupplier, DerivedFiles.Factory> derivedFiles,
            long segmentBytes,
            LongSupplier freeBytes,
            BatchSpool.Opener spoolFiles) {
        this.lake = lake;
        this.memory = lake.memory().joinWriters();
        this.derivedFiles = derivedFiles.apply(memory::rowBytes);
        this.compressor = new BlockCompressor(memory::blockBytes);
        this.segmentBytes = segmentBytes;
        int runBytes = (int) Math.min(BatchSpool.RUN_BYTES, segmentBytes / 4);
        this.spool = new BatchSpool(runBytes, freeBytes, () -> isCrowded(runBytes), spoolFiles);
    }

    private boolean isCrowded(long bytesForEach) {
        return compressor.openSegments() * bytesForEach > memory.rowBytes();
    }

    /** Throws only if the thread is interrupted, as does {@link #seal}. */
    public void write(TopicBatch batch) throws IOException {
        TopicStager topic = topics.get(batch.topic());
        if (topic == null || topic.epoch() < batch.epoch()) {
            if (topic != null) {
                topic.abandon();
            }
            topic = new TopicStager(lake, batch.topic(), batch.epoch(), derivedFiles, compressor, spool, segmentBytes);
            topics.put(batch.topic(), topic);
        }
        if (topic.epoch() == batch.epoch()) {
            try (MemoryPool.Charge copies = lake.memory().wideBatches().charge()) {
                if (batch.batch().length() > WIDE_BYTES) {
                    copies.await((long) COPIES_OF_A_WIDE_BATCH * batch.batch().length());
                }
                attempt(batch.topic(), topic, stager -> stager.write(batch));
            }
        }
        if (spool.isFull()) {
            forEachTopic(TopicStager::unspool);
            spool.clear();
        }
    }

    /** Finishes every open segment. Returns a proposal for each topic that had batches since the last call. */
    public List<Proposal> seal() throws IOException {
        forEachTopic(TopicStager::seal);
        spool.clear();
        forEachTopic(TopicStager::awaitFinished);
        return topics.values().stream()
                .flatMap(topic -> topic.takeProposal().stream())
                .toList();
    }

    private void forEachTopic(Step step) throws IOException {
        for (Map.Entry<String, TopicStager> topic : topics.entrySet()) {
            attempt(topic.getKey(), topic.getValue(), step);
        }
    }

    /** An {@link Error} is left to restart the job, because it may have struck what the topics share. */
    private void attempt(String name, TopicStager topic, Step step) throws IOException {
        try {
            if (!topic.hasFailed()) {
                step.take(topic);
            }
        } catch (IOException | RuntimeException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            LOG.warn("Cannot write the files of topic {}", name, e);
            lake.meters().of(name).commitFailed(e);
            OperatorLog.warn("cannot write the files of topic " + name + ": " + FailureText.of(e)
                    + "; the topic replays its log, and nothing acknowledged is lost");
            topic.fail(FailureText.of(e));
        }
    }

    /** Discards the open segments. */
    @Override
    public void close() {
        try (memory) {
            topics.values().forEach(TopicStager::discard);
            spool.clear();
        }
    }

    private interface Step {
        void take(TopicStager topic) throws IOException;
    }
}
