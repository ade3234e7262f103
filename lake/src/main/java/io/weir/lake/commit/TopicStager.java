package io.weir.lake.commit;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Hold;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One writing task's share of one topic, in one epoch. */
final class TopicStager {
    private static final Logger LOG = LoggerFactory.getLogger(TopicStager.class);

    private final Lake lake;
    private final String topic;
    private final long epoch;
    private final Staging staging;
    private final DerivedFiles.Factory derivedFiles;
    private final BlockCompressor compressor;
    private final BatchSpool spool;
    private final long segmentBytes;
    private final Map<Integer, BatchSpool.Run> spooled = new TreeMap<>();
    private final Map<Integer, OpenSegment> open = new TreeMap<>();

    private List<Manifest.Segment> segments = new ArrayList<>();
    private List<Manifest.Segment> backfilled = new ArrayList<>();
    private Map<String, String> moves = new TreeMap<>();
    private ByteArrayOutputStream receipts = new ByteArrayOutputStream();
    private @Nullable TopicDefinition definition;
    private @Nullable LogMark unproposed;
    private @Nullable Hold hold;
    private @Nullable Proposal sealed;
    private @Nullable String failure;

    TopicStager(
            Lake lake,
            String topic,
            long epoch,
            DerivedFiles.Factory derivedFiles,
            BlockCompressor compressor,
            BatchSpool spool,
            long segmentBytes) {
        this.lake = lake;
        this.topic = topic;
        this.epoch = epoch;
        this.staging = new Staging(lake.store(), topic, epoch);
        this.derivedFiles = derivedFiles;
        this.compressor = compressor;
        this.spool = spool;
        this.segmentBytes = segmentBytes;
    }

    long epoch() {
        return epoch;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Drops all since the last proposal, and takes nothing more. The next proposal says why. */
    void fail(String cause) {
        failure = cause;
        sealed = new Proposal(topic, epoch, LogMark.START, List.of(), List.of(), Map.of(), new byte[0], null, cause);
        discard();
    }

    /** For when a replay has made it of no use. A replay sweeps nothing, so this also deletes what is finished. */
    void abandon() {
        discard();
        try {
            staging.awaitFinished();
            lake.store().deleteAll(List.copyOf(moves.keySet()));
        } catch (IOException e) {
            LOG.debug("Cannot delete the staged files of topic {}", topic, e);
        }
    }

    /** What it cannot delete is swept with the rest of its epoch. */
    void discard() {
        for (OpenSegment segment : open.values()) {
            try {
                segment.close();
            } catch (IOException e) {
                LOG.debug("Cannot discard a staged file of topic {}", topic, e);
            }
        }
        open.clear();
        spooled.clear();
    }

    void write(TopicBatch incoming) throws IOException {
        if (definition != null && definition.number() != incoming.definition()) {
            finishAll();
            definition = null;
        }
        if (hold != null) {
            // The log keeps these for the replay that has the mended view.
            return;
        }
        if (definition == null) {
            definition = lake.topics().read(topic, incoming.definition());
        }
        unproposed = incoming.mark();
        receipts.writeBytes(incoming.receipts());
        Batch batch = incoming.batch();
        if (batch.count() > 0) {
            BatchSpool.Run run = spooled.computeIfAbsent(batch.partition(), partition -> spool.new Run(partition));
            if (!run.offer(batch)) {
                stage(run.take());
                stage(batch);
            }
        }
    }

    /** Takes all its batches out of the spool. */
    void unspool() throws IOException {
        // A copy, as a hold empties the map.
        for (BatchSpool.Run run : List.copyOf(spooled.values())) {
            stage(run.take());
        }
        spooled.clear();
    }

    private void stage(@Nullable Batch batch) throws IOException {
        if (batch == null || hold != null) {
            return;
        }
        TopicDefinition under = requireNonNull(definition);
        int partition = batch.partition();
        OpenSegment segment = open.get(partition);
        if (segment == null) {
            DerivedFiles derived = derivedFiles.start(under, partition, staging);
            segment = new OpenSegment(
                    new SegmentWriter(staging.create(), compressor, partition, batch.firstOffset()),
                    derived,
                    under.segments());
            open.put(partition, segment);
        }
        try {
            segment.writer().write(batch);
            segment.derived().write(batch);
            if (segment.writer().uncompressedBytes() >= segmentBytes) {
                finish(segment);
                open.remove(partition);
            }
        } catch (RequiredViewException e) {
            hold(partition, e);
        }
    }

    /** Finishes the open segments. Their files may still be on their way. */
    void seal() throws IOException {
        if (unproposed != null) {
            finishAll();
            sealed = new Proposal(
                    topic, epoch, unproposed, segments, backfilled, moves, receipts.toByteArray(), hold, null);
            segments = new ArrayList<>();
            backfilled = new ArrayList<>();
            moves = new TreeMap<>();
            receipts = new ByteArrayOutputStream();
            unproposed = null;
        }
    }

    void awaitFinished() throws IOException {
        staging.awaitFinished();
    }

    Optional<Proposal> takeProposal() {
        Optional<Proposal> proposal = Optional.ofNullable(sealed);
        sealed = null;
        return proposal;
    }

    private void finishAll() throws IOException {
        unspool();
        for (int partition : List.copyOf(open.keySet())) {
            try {
                finish(requireNonNull(open.get(partition)));
                open.remove(partition);
            } catch (RequiredViewException e) {
                hold(partition, e);
                return;
            }
        }
    }

    private void finish(OpenSegment segment) throws IOException, RequiredViewException {
        SegmentRange range = segment.writer().range();
        DerivedFiles.Result derived = segment.derived().finish(range);
        StagedFile file = segment.writer().finish();
        segment.close();

        List<Artifact> artifacts = new ArrayList<>();
        if (segment.listed()) {
            artifacts.add(file.artifact());
        }
        derived.incoming()
                .forEach((view, counts) -> backfilled.add(new Manifest.Segment(
                        range,
                        derived.files().stream()
                                .map(StagedFile::artifact)
                                .filter(artifact -> derived.isIncoming(artifact) && view.equals(artifact.view()))
                                .toList(),
                        Map.of(view, counts),
                        segment.writer().blanks())));
        for (StagedFile table : derived.files()) {
            if (!derived.isIncoming(table.artifact())) {
                artifacts.add(table.artifact());
            }
            moves.put(
                    table.stagedPath(),
                    Layout.topic(topic) + "/" + table.artifact().path());
        }
        Manifest.Segment finished = new Manifest.Segment(
                range, artifacts, derived.views(), segment.writer().blanks());
        moves.put(file.stagedPath(), finished.path(topic));
        segments.add(finished);
    }

    private void hold(int partition, RequiredViewException cause) {
        hold = new Hold(epoch, cause.view(), partition, cause.offset(), FailureText.of(cause));
        discard();
    }

    private record OpenSegment(SegmentWriter writer, DerivedFiles derived, boolean listed) {
        void close() throws IOException {
            try (writer) {
                derived.close();
            }
        }
    }
}
