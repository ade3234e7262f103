package io.weir.upkeep.compaction;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.FileGroup;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Merges one topic's small files. It keeps no state: the inventory says what is due. A merged file leaves staging only by a
 * decision, which is made only if all its inputs are live as of the decision before, so no row is ever in two live files.
 */
public final class Compactor {
    /** So many of a table's files are planned for at a time. */
    private static final int WINDOW_FILES = 10_000;

    private static final int INPUTS_PER_COMMIT = 2000;
    private static final int FAILURES_PER_ROUND = 4;

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final InstantSource clock;

    public Compactor(Lake lake, AmendmentCommitter amendments, InstantSource clock) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.clock = clock;
    }

    /**
     * Makes the first merges that are due, in one commit. One that fails holds up no other, and is thrown at the end.
     *
     * @param policies for each kind of file
     * @param upTo only the files of messages up to these offsets are merged
     */
    public Round round(
            Function<Artifact.Kind, MergePolicy> policies,
            List<Long> upTo,
            MergeWriter.Factory tables,
            FileMerger.Progress progress)
            throws IOException {
        Decision last = amendments.last();
        Inventory inventory = amendments.inventory(last);
        TopicDefinition definition = lake.topics()
                .latest(topic)
                .orElseThrow(() -> new CorruptLakeException(Layout.privateTopic(topic), "has no definition"));
        Set<String> damaged = last.damage().stream().map(Damage::path).collect(Collectors.toSet());
        Tables views = Tables.of(definition);
        Set<String> dropped = views.droppedFolders();
        // A keyed table takes a file whole, so its view's files wait for it.
        Map<String, OffsetSet> waiting = new HashMap<>();
        views.all().stream()
                .filter(view -> view.unique() != null)
                .forEach(view -> waiting.put(
                        Layout.viewFolder(view.view(), view.version()),
                        inventory.totals().undeduplicated(view.view(), view.version())));
        OffsetSet wanted = OffsetSet.before(upTo);
        Predicate<KeptFile> usable = file -> !damaged.contains(file.lakePath(topic))
                && wanted.overlapsAny(file.offsets())
                && (file.merged()
                        || !waiting.containsKey(file.table())
                        || !waiting.get(file.table()).overlaps(file.range()));

        Map<String, Long> backlog = new TreeMap<>();
        List<List<KeptFile>> due = new ArrayList<>();
        for (String table : inventory
                .groups()
                .filter(files -> files.live()
                        && files.kind() != Artifact.Kind.CSV
                        && !files.kind().isDerived())
                .map(FileGroup::table)
                .distinct()
                .sorted()
                .toList()) {
            List<List<KeptFile>> merges =
                    dropped.contains(table) ? List.of() : plan(inventory, table, policies, usable);
            backlog.put(table, merges.stream().mapToLong(List::size).sum());
            due.addAll(merges);
        }
        // Cheap ones first, so that a large merge keeps no small files waiting for more than one round.
        due.sort(Comparator.comparingLong(Compactor::bytes));
        lake.meters().of(topic).compactionBacklog(backlog);
        return due.isEmpty() ? Round.NOTHING : merge(inventory, definition, due, policies, tables, progress);
    }

    private static long bytes(List<KeptFile> files) {
        return files.stream().mapToLong(KeptFile::bytes).sum();
    }

    /** The merges of the oldest window of the table's files that has any. */
    private List<List<KeptFile>> plan(
            Inventory inventory,
            String table,
            Function<Artifact.Kind, MergePolicy> policies,
            Predicate<KeptFile> usable)
            throws IOException {
        Predicate<FileGroup> unseen = files -> true;
        while (true) {
            List<KeptFile> window = inventory.oldest(unseen.and(files -> files.liveIn(table)), WINDOW_FILES);
            List<List<KeptFile>> merges = new ArrayList<>();
            window.stream()
                    .collect(Collectors.groupingBy(KeptFile::folder, TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(folder ->
                            merges.addAll(policies.apply(folder.get(0).kind()).plan(folder, usable, clock.instant())));
            if (!merges.isEmpty() || window.size() < WINDOW_FILES) {
                return merges;
            }
            KeptFile seen = window.get(window.size() - 1);
            unseen = files -> !(files instanceof KeptFile file) || KeptFile.OLDEST_FIRST.compare(file, seen) > 0;
        }
    }

    private Round merge(
            Inventory inventory,
            TopicDefinition definition,
            List<List<KeptFile>> due,
            Function<Artifact.Kind, MergePolicy> policies,
            MergeWriter.Factory tables,
            FileMerger.Progress progress)
            throws IOException {
        Staging staging = amendments.staging();
        FileMerger merger = new FileMerger(lake.store(), topic, tables, staging);
        List<Staged> staged = new ArrayList<>();
        Exception failure = null;
        int failures = 0;
        long files = 0;
        long bytes = 0;
        for (List<KeptFile> inputs : due) {
            if (failures == FAILURES_PER_ROUND
                    || (!staged.isEmpty()
                            && (files >= INPUTS_PER_COMMIT
                                    || bytes
                                            >= policies.apply(inputs.get(0).kind())
                                                    .targetBytes()))) {
                break;
            }
            try {
                List<SegmentRange> offsets = offsets(inventory, inputs, staged);
                FileMerger.Result result = merger.merge(
                        definition, inputs, inputs.stream().anyMatch(file -> file.sortBy() != null), progress);
                staged.add(new Staged(inputs, result.file(), result.replacing(inputs, offsets)));
                files += inputs.size();
                bytes += bytes(inputs);
            } catch (IOException | RuntimeException e) {
                if (amendments.inventory().stillHas(inputs) && !isReported(e, inputs)) {
                    failure = failures++ == 0 ? e : failure;
                }
            }
        }
        commit(staging, staged);
        if (failure != null) {
            throw failure instanceof IOException ofTheStore ? ofTheStore : new IOException(failure.toString(), failure);
        }
        return new Round(
                true, staged.stream().mapToLong(merge -> merge.inputs().size()).sum(), staged.size());
    }

    /** A damaged file is left out of later plans, until its repair. */
    private boolean isReported(Exception failure, List<KeptFile> inputs) throws IOException {
        if (failure instanceof CorruptLakeException damage
                && inputs.stream()
                        .anyMatch(file ->
                                file.lakePath(topic).equals(damage.fault().path()))) {
            amendments.report(damage.fault());
            return amendments.last().damage().stream()
                    .anyMatch(known -> known.path().equals(damage.fault().path()));
        }
        return false;
    }

    /** Those of the inputs, and those between them of which the folder has no rows and will get none. That keeps the list short. */
    private static List<SegmentRange> offsets(Inventory inventory, List<KeptFile> inputs, List<Staged> beside)
            throws IOException {
        KeptFile first = inputs.get(0);
        List<SegmentRange> own =
                inputs.stream().flatMap(file -> file.offsets().stream()).toList();
        List<SegmentRange> dealtWith =
                inventory.totals().dealtWith(first.view(), Objects.requireNonNullElse(first.version(), 0));
        OffsetSet offsets = OffsetSet.of(OffsetSet.of(dealtWith).within(OffsetSet.hull(own.stream())));
        inventory.forEach(files -> files.liveIn(first.table()) && offsets.overlapsAny(files.offsets()), file -> {
            if (file.folder().equals(first.folder())) {
                offsets.removeAll(file.offsets());
            }
        });
        beside.stream()
                .filter(other -> other.inputs().get(0).folder().equals(first.folder()))
                .forEach(other -> offsets.removeAll(other.listed().offsets()));
        return offsets.addAll(own).runs();
    }

    /** Leaves in the list those that it committed. */
    private void commit(Staging staging, List<Staged> staged) throws IOException {
        staging.awaitFinished();
        amendments.commit(last -> {
            for (Staged merge : List.copyOf(staged)) {
                if (!amendments.inventory(last).stillHas(merge.inputs())) {
                    staging.discard(merge.file());
                    staged.remove(merge);
                }
            }
            Map<String, String> moves = new TreeMap<>();
            staged.forEach(merge -> moves.put(
                    merge.file().stagedPath(),
                    Layout.topic(topic) + "/" + merge.listed().path()));
            return staged.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Amendment.adding(
                            List.of(), staged.stream().map(Staged::listed).toList(), moves));
        });
    }

    /**
     * What one round did.
     *
     * @param hadWork if so, another may find more
     */
    public record Round(boolean hadWork, long filesRead, long filesWritten) {
        public static final Round NOTHING = new Round(false, 0, 0);

        public Round plus(Round next) {
            return new Round(next.hadWork, filesRead + next.filesRead, filesWritten + next.filesWritten);
        }

        /** With a round of other files. */
        public Round beside(Round other) {
            return new Round(hadWork || other.hadWork, filesRead + other.filesRead, filesWritten + other.filesWritten);
        }
    }

    private record Staged(List<KeptFile> inputs, StagedFile file, MergedFile listed) {}
}
