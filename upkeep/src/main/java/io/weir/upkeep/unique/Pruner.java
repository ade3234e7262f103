package io.weir.upkeep.unique;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.manifest.UniqueChange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Sha256;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.views.TableFiles;
import io.weir.views.type.Table;
import io.weir.views.unique.UniqueTable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

/** Compaction's part in a keyed table: it copies a file of the view without its superseded rows, for the table to read in its place. */
final class Pruner {
    /** A file is worth its copy once one row in so many is superseded. So a row is copied a few times at most. */
    private static final int WORTHWHILE = 3;

    /** A first file that is younger is likely to be merged soon. */
    private static final Duration SETTLED = Duration.ofMinutes(10);

    private static final int FILES_PER_COMMIT = 200;
    private static final long BYTES_PER_COMMIT = 128 << 20;

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final Table view;
    private final Deduplicator tables;

    Pruner(Lake lake, AmendmentCommitter amendments, Table view, Deduplicator tables) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.view = view;
        this.tables = tables;
    }

    /**
     * Makes the first copies that are due, and releases those whose source is gone, in one commit.
     *
     * @param everything as of this commit: each file that had a superseded row by then is due. With 0, only those that are worth it
     */
    Compactor.Round round(long everything, Instant now, FileMerger.Progress progress) throws IOException {
        Decision last = amendments.last();
        UniqueTable table = tables.table(amendments.inventory(last));
        if (UniqueTable.isStale(table.inventory().totals(), view.view(), view.version())) {
            return Compactor.Round.NOTHING;
        }
        Set<String> damaged = last.damage().stream().map(Damage::path).collect(Collectors.toSet());
        Set<KeptFile> released = new LinkedHashSet<>(table.pruned());
        Staging staging = amendments.staging();
        Map<UniqueTable.Part, StagedFile> copies = new LinkedHashMap<>();
        long bytes = 0;
        for (UniqueTable.Part part : table.parts()) {
            boolean due = part.superseded() > 0
                    && (part.file().commit() <= everything || isWorthIt(part, now))
                    && !damaged.contains(part.file().lakePath(topic));
            if (due && copies.size() < FILES_PER_COMMIT && bytes < BYTES_PER_COMMIT) {
                progress.check();
                copy(table, part, staging).ifPresent(file -> copies.put(part, file));
                bytes += part.file().bytes();
            }
            if (!copies.containsKey(part)) {
                released.remove(part.file());
            }
        }
        if (copies.isEmpty() && released.isEmpty()) {
            return Compactor.Round.NOTHING;
        }
        staging.awaitFinished();
        return commit(table, copies, released)
                ? new Compactor.Round(true, copies.size(), copies.size())
                : new Compactor.Round(true, 0, 0);
    }

    private static boolean isWorthIt(UniqueTable.Part part, Instant now) {
        return part.superseded() * WORTHWHILE >= part.file().rows()
                && (part.source().merged()
                        || part.source().ingestedUntil().plus(SETTLED).isBefore(now));
    }

    /** Nothing if the file is damaged, which it reports, or has been retired meanwhile. */
    private Optional<StagedFile> copy(UniqueTable table, UniqueTable.Part part, Staging staging) throws IOException {
        KeptFile file = part.file();
        TopicDefinition definition = lake.topics().latest(topic).orElseThrow();
        RowSelection superseded = new RowSelection(table.supersededOf(part.source()), false);
        try {
            Sha256.check(lake.store(), file.lakePath(topic), file.bytes(), requireNonNull(file.sha256()));
            StagedFile copy = new TableFiles(lake.memory()::mergeBytes)
                    .without(lake.store(), definition, file, superseded, staging);
            if (copy.artifact().rows() != file.rows() - part.superseded()) {
                staging.discard(copy);
                throw new IllegalStateException(
                        file.path() + " should have " + part.superseded() + " superseded rows, and has "
                                + (file.rows() - copy.artifact().rows()));
            }
            return Optional.of(copy);
        } catch (NoSuchFileException | EOFException | CorruptLakeException e) {
            amendments.report(Fault.of(file.lakePath(topic), e));
            return Optional.empty();
        }
    }

    private boolean commit(UniqueTable table, Map<UniqueTable.Part, StagedFile> copies, Set<KeptFile> released)
            throws IOException {
        List<MergedFile> written = new ArrayList<>();
        Map<String, String> moves = new TreeMap<>();
        List<KeptFile> inputs = new ArrayList<>(released);
        copies.forEach((part, staged) -> {
            KeptFile source = part.source();
            String path = Layout.MERGED + Layout.uniqueFolder(view.view(), view.version())
                    + source.folder().substring(source.table().length()) + "/" + UUID.randomUUID() + ".parquet";
            Artifact file = staged.artifact();
            written.add(MergedFile.derived(
                    new Artifact(
                            Artifact.Kind.UNIQUE,
                            view.view(),
                            view.version(),
                            path,
                            file.rows(),
                            file.bytes(),
                            file.sha256()),
                    source.offsets(),
                    source.ingestedFrom(),
                    source.ingestedUntil()));
            moves.put(staged.stagedPath(), Layout.topic(topic) + "/" + path);
            inputs.add(source);
        });
        UniqueChange change = new UniqueChange(
                view.view(),
                view.version(),
                List.of(),
                0,
                table.totals().basis(),
                released.stream().map(KeptFile::path).toList());
        boolean committed = amendments.commit(last -> {
            UniqueTable now = tables.table(amendments.inventory(last));
            boolean holds = now.totals().basis() == change.basis()
                    && now.inventory().stillHas(inputs)
                    && now.pruned().equals(table.pruned())
                    && copies.keySet().stream()
                            .allMatch(part -> table.supersededOf(part.source())
                                    .removeAll(now.supersededOf(part.source()))
                                    .isEmpty());
            return holds
                    ? Optional.of(Amendment.adding(List.of(), written, moves).and(change))
                    : Optional.empty();
        });
        if (!committed) {
            lake.store().deleteAll(List.copyOf(moves.keySet()));
        }
        return committed;
    }
}
