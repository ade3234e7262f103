package io.weir.upkeep.repair;

import static java.util.Objects.requireNonNull;

import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.Staging;
import io.weir.upkeep.audit.TopicAudit;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.Rewrite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Rewrites a topic's damaged files under new names. */
final class FileRepair {
    private static final int FILES_PER_COMMIT = 200;

    private final RepairRun run;
    private final TableFormat format;
    private final AmendmentCommitter amendments;
    private final TopicAudit.Findings found;
    private final Map<String, Fault> faults;
    private final SoundCopies copies;
    private final Staging staging;
    private final FileRebuilder rebuilder;
    private final List<Rewrite> pending = new ArrayList<>();

    /** @param faults by path */
    FileRepair(
            RepairRun run,
            TableFormat format,
            AmendmentCommitter amendments,
            TopicAudit.Findings found,
            Map<String, Fault> faults)
            throws IOException {
        this.run = run;
        this.format = format;
        this.amendments = amendments;
        this.found = found;
        this.faults = faults;
        this.copies = new SoundCopies(run.topic, found);
        amendments.last();
        this.staging = amendments.staging();
        this.rebuilder = new FileRebuilder(run, format, staging);
    }

    /** Segments go last, since what is sound of one is read until then. */
    void run() throws IOException {
        List<KeptFile> damaged = found.damaged().stream()
                .map(path -> requireNonNull(found.files().get(path)))
                .toList();
        for (boolean live : List.of(false, true)) {
            for (KeptFile file : damaged.stream()
                    .filter(file -> file.live() == live)
                    .sorted(Comparator.comparing(file -> file.kind() == Artifact.Kind.SEGMENT))
                    .toList()) {
                repair(file, requireNonNull(faults.get(file.lakePath(run.topic))));
                if (pending.size() >= FILES_PER_COMMIT) {
                    commit();
                }
            }
            commit();
        }
    }

    private void repair(KeptFile file, Fault fault) throws IOException {
        if (file.merged() && !file.live()) {
            if (run.remedy(fault, "set it aside, as another file has its rows")) {
                pending.add(new Rewrite(file, null, 0));
            }
            return;
        }
        if (file.kind().isDerived()) {
            if (run.remedy(fault, "set it aside, as the job makes it again from its view's files")) {
                pending.add(new Rewrite(file, null, 0));
            }
            return;
        }
        boolean segment = file.kind() == Artifact.Kind.SEGMENT;
        List<KeptFile> firstFiles = segment ? List.of() : copies.firstFilesOf(file);
        if (!firstFiles.isEmpty()) {
            if (run.remedy(fault, "merge its first files again")) {
                pending.add(new Rewrite(file, rebuilder.mergedAgain(file, firstFiles), 0));
            }
            return;
        }
        List<MessageSource> sources = new ArrayList<>();
        for (SegmentRange range : file.offsets()) {
            sources.add(new MessageSource(run, format, copies, range, file.ingestedUntil()));
        }
        List<SegmentRange> gone =
                sources.stream().flatMap(source -> source.gone().stream()).toList();
        boolean applies = run.remedy(fault, sources.get(0).remedy());
        run.gone(segment ? "the topic" : "its table", gone);
        if (applies) {
            FileMerger.Result built = segment
                    ? new FileMerger.Result(rebuilder.segment(sources.get(0)), null)
                    : rebuilder.table(file, sources).orElse(null);
            if (gone.isEmpty() && (built == null ? 0 : built.file().artifact().rows()) != file.rows()) {
                run.cannot(
                        new Fault(fault.path(), "had " + file.rows() + " rows"),
                        "its view does not give those again; raise its version and backfill");
                if (file.merged()) {
                    if (built != null) {
                        staging.discard(built.file());
                    }
                    return;
                }
            }
            pending.add(new Rewrite(file, built, sources.get(0).blanks()));
        }
    }

    private void commit() throws IOException {
        staging.awaitFinished();
        for (Rewrite rewrite : pending) {
            // Before the decision, so that no glob meets both. A segment may be its messages' last copy, and waits.
            if (rewrite.old().kind() != Artifact.Kind.SEGMENT) {
                run.setAside(rewrite.old().lakePath(run.topic));
            }
        }
        if (!pending.isEmpty()) {
            amendments.commit(last -> Rewrite.ofAll(pending, amendments, last, staging, this::setAsideSegment));
        }
        pending.clear();
    }

    private void setAsideSegment(KeptFile old, Map<String, String> moves) throws IOException {
        String path = old.lakePath(run.topic);
        if (old.kind() == Artifact.Kind.SEGMENT && run.lake.store().exists(path)) {
            moves.put(path, run.asidePath(path));
        }
    }
}
