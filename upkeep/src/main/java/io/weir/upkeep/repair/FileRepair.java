package io.weir.upkeep.repair;

import static java.util.Objects.requireNonNull;

import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.audit.ListedFile;
import io.weir.upkeep.audit.TopicAudit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Rewrites a topic's damaged files, each from what is sound of the same offsets, under a new name. */
final class FileRepair {
    private static final int SEGMENTS_PER_COMMIT = 200;

    private final RepairRun run;
    private final Store store;
    private final TableFormat format;
    private final AmendmentCommitter amendments;
    private final TopicAudit.Findings found;
    private final Map<String, Fault> faults;
    private final Staging staging;
    private final List<Rewrite> pending = new ArrayList<>();

    /** @param faults by path */
    FileRepair(
            RepairRun run,
            TableFormat format,
            AmendmentCommitter amendments,
            TopicAudit.Findings found,
            Map<String, Fault> faults) {
        this.run = run;
        this.store = run.lake.store();
        this.format = format;
        this.amendments = amendments;
        this.found = found;
        this.faults = faults;
        this.staging = amendments.staging();
    }

    void run() throws IOException {
        Map<SegmentRange, Map<String, ListedFile>> byRange = new LinkedHashMap<>();
        found.damaged()
                .forEach(path ->
                        byRange.put(requireNonNull(found.files().get(path)).range(), new TreeMap<>()));
        found.files()
                .forEach((path, file) ->
                        byRange.getOrDefault(file.range(), new TreeMap<>()).put(path, file));
        for (Map.Entry<SegmentRange, Map<String, ListedFile>> range : byRange.entrySet()) {
            repair(new MessageSource(run, format, range.getKey(), range.getValue(), found.damaged()), range.getValue());
            if (pending.size() >= SEGMENTS_PER_COMMIT) {
                commit();
            }
        }
        commit();
    }

    private void repair(MessageSource source, Map<String, ListedFile> files) throws IOException {
        Rewrite rewrite = new Rewrite(source.range(), source.blanks(), new TreeMap<>());
        Map<String, Map<String, StagedFile>> builtByTable = new HashMap<>();
        for (String path :
                files.keySet().stream().filter(found.damaged()::contains).toList()) {
            Artifact listed = requireNonNull(files.get(path)).artifact();
            boolean segment = listed == null || listed.kind() == Artifact.Kind.SEGMENT;
            boolean applies = run.remedy(requireNonNull(faults.get(path)), source.remedy());
            run.gone(segment ? "the topic" : "its table", source.gone());
            if (applies && segment) {
                rewrite.files().put(path, Optional.of(writeSegment(source)));
            } else if (applies && listed != null) {
                String table = listed.view() + "/" + listed.version();
                if (!builtByTable.containsKey(table)) {
                    builtByTable.put(table, writeTable(source, listed));
                }
                Optional<StagedFile> built = Optional.ofNullable(
                        requireNonNull(builtByTable.get(table)).remove(SegmentRange.firstPath(listed.path())));
                if (source.gone().isEmpty()
                        && built.map(file -> file.artifact().rows()).orElse(0L) != listed.rows()) {
                    run.cannot(
                            new Fault(path, "had " + listed.rows() + " rows"),
                            "its view does not give those again; raise its version and backfill");
                }
                rewrite.files().put(path, built);
            }
        }
        for (Map<String, StagedFile> unneeded : builtByTable.values()) {
            discard(unneeded.values());
        }
        if (run.applies) {
            pending.add(rewrite);
        }
    }

    private StagedFile writeSegment(MessageSource source) throws IOException {
        SegmentRange range = source.range();
        try (SegmentWriter writer = new SegmentWriter(
                staging.create(),
                new BlockCompressor(() -> Integer.MAX_VALUE),
                range.partition(),
                range.firstOffset())) {
            BatchReader batches = source.open();
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                writer.write(batch);
            }
            return writer.finish();
        }
    }

    /** All the files of a table, by path. A view may have gained a column since, which rejects what it once kept. */
    private Map<String, StagedFile> writeTable(MessageSource source, Artifact listed) throws IOException {
        List<TopicDefinition> latestFirst = new ArrayList<>();
        for (int number = run.lake.topics().latest(run.topic).orElseThrow().number(); number > 0; number--) {
            latestFirst.add(run.lake.topics().read(run.topic, number));
        }
        Map<String, StagedFile> built = new HashMap<>();
        for (TopicDefinition definition : format.definitionsOf(listed, latestFirst)) {
            discard(built.values());
            built.clear();
            try (DerivedFiles files = format.start(definition, source.range().partition(), staging)) {
                BatchReader batches = source.open();
                for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                    files.write(batch);
                }
                files.finish(source.range())
                        .files()
                        .forEach(file -> built.put(file.artifact().path(), file));
            } catch (RequiredViewException failed) {
                continue;
            }
            StagedFile same = built.get(SegmentRange.firstPath(listed.path()));
            if (!source.gone().isEmpty() || (same != null && same.artifact().rows() == listed.rows())) {
                break;
            }
        }
        return built;
    }

    private void discard(Collection<StagedFile> files) throws IOException {
        for (StagedFile file : files) {
            staging.discard(file);
        }
    }

    private void commit() throws IOException {
        staging.awaitFinished();
        for (Rewrite rewrite : pending) {
            for (String path : rewrite.files().keySet()) {
                // Before the decision, so that no glob meets both. A segment may be its messages' last copy, and waits.
                if (!isSegment(path)) {
                    run.setAside(path);
                }
            }
        }
        if (!pending.isEmpty()) {
            amendments.commit(this::amendment);
        }
        pending.clear();
    }

    private boolean isSegment(String path) {
        return SegmentRange.isSegment(Layout.withinTopic(run.topic, path));
    }

    private Optional<Amendment> amendment(Decision last) throws IOException {
        Set<String> retired = new HashSet<>();
        for (long commit = found.commit() + 1; commit <= last.commit(); commit++) {
            retired.addAll(run.lake.manifests(run.topic).read(commit).removedPaths());
        }
        List<Manifest.Segment> segments = new ArrayList<>();
        Map<String, String> moves = new TreeMap<>();
        List<String> removed = new ArrayList<>();
        for (Rewrite rewrite : pending) {
            List<Artifact> artifacts = new ArrayList<>();
            String privateSegment = null;
            for (Map.Entry<String, Optional<StagedFile>> file : rewrite.files().entrySet()) {
                String path = file.getKey();
                String old = Layout.withinTopic(run.topic, path);
                if (retired.contains(path)) {
                    discard(file.getValue().stream().toList());
                    continue;
                }
                removed.add(old);
                if (isSegment(path) && store.exists(path)) {
                    moves.put(path, run.asidePath(path));
                }
                if (file.getValue().isPresent()) {
                    Artifact artifact = file.getValue().get().artifact().replacing(old, last.commit() + 1);
                    moves.put(file.getValue().get().stagedPath(), SegmentRange.rewrittenPath(path, last.commit() + 1));
                    if (path.startsWith(Layout.PRIVATE)) {
                        privateSegment = artifact.path();
                    } else {
                        artifacts.add(artifact);
                    }
                }
            }
            segments.add(Manifest.Segment.rewrite(rewrite.range(), artifacts, rewrite.blanks(), privateSegment));
        }
        return removed.isEmpty() ? Optional.empty() : Optional.of(new Amendment(segments, moves, removed, next -> {}));
    }

    /** @param files by the path of each damaged one; nothing takes the place of one whose rows are all gone */
    private record Rewrite(SegmentRange range, long blanks, Map<String, Optional<StagedFile>> files) {}
}
