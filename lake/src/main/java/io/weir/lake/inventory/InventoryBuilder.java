package io.weir.lake.inventory;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Adds up manifests, from a summary or from the start. This is the one place that says what a manifest does to a topic's
 * files. A part in which a file changes is opened: its files are held from then on, until the next summary. For one thread.
 */
public final class InventoryBuilder {
    private final PartReader reader;
    private final Map<String, KeptFile> files;
    private final List<SummaryPart> parts;
    private final List<String> opened = new ArrayList<>();
    private final long summary;
    /** The tables from which the manifest at hand has taken rows. */
    private final Set<String> thinned = new HashSet<>();

    private TopicTotals totals;
    private long changedFiles;

    /** Starts from the summary of a commit, or with 0, from nothing. */
    public static InventoryBuilder from(Store store, String topic, long summary) throws IOException {
        Summary stored = summary == 0
                ? new Summary(topic, 0, TopicTotals.NONE, List.of(), List.of(), List.of())
                : Summary.read(store, topic, summary);
        Map<String, KeptFile> files = new HashMap<>();
        stored.files().forEach(file -> files.put(file.path(), file));
        return new InventoryBuilder(
                new Inventory(new PartReader(store, topic), stored.totals(), summary, 0, files, stored.parts()));
    }

    public InventoryBuilder(Inventory start) {
        this.reader = start.reader;
        this.files = new HashMap<>(start.files);
        this.parts = new ArrayList<>(start.parts);
        this.summary = start.summary();
        this.totals = start.totals();
        this.changedFiles = start.changedFiles();
    }

    public TopicTotals totals() {
        return totals;
    }

    public long changedFiles() {
        return changedFiles;
    }

    public Inventory build() {
        return new Inventory(reader, totals, summary, changedFiles, new HashMap<>(files), List.copyOf(parts));
    }

    public void include(Manifest manifest) throws IOException {
        include(manifest, problem -> {});
    }

    /** Takes the next manifest. After an exception this is of no more use. A problem continues the manifest's path. */
    public void include(Manifest manifest, Consumer<String> problems) throws IOException {
        Instant ingested = Objects.requireNonNullElse(manifest.ingestedUntil(), manifest.committedAt());
        for (Manifest.Segment segment : manifest.segments()) {
            addFirstFiles(manifest, segment, ingested, problems);
            if (segment.artifacts().stream().noneMatch(artifact -> artifact.kind() == Artifact.Kind.SEGMENT)) {
                add(
                        KeptFile.privateSegment(
                                segment.range().segmentPath(), manifest.commit(), segment.range(), ingested),
                        problems);
            }
        }
        open(
                manifest.mergedFiles().stream()
                        .flatMap(file -> file.replaces().stream())
                        .toList(),
                true);
        thinned.clear();
        manifest.mergedFiles().forEach(file -> merge(manifest, file, problems));
        release(manifest, problems);

        open(manifest.retired(), manifest.retiresLiveFiles());
        if (manifest.endsTopic()) {
            open(manifest.retired(), false);
        }
        Map<String, KeptFile> retired = new HashMap<>();
        for (String path : manifest.retired()) {
            Optional.ofNullable(files.remove(path)).ifPresent(file -> retired.put(SegmentRange.firstPath(path), file));
        }
        for (Manifest.Segment segment : manifest.backfilled()) {
            if (segment.rewrites()) {
                rewrite(manifest, segment, retired, problems);
            } else {
                addFirstFiles(manifest, segment, ingested(segment).orElse(ingested), problems);
            }
        }
        totals = totals.after(
                manifest, retired.values().stream().filter(KeptFile::live).toList(), thinned);
    }

    private void release(Manifest manifest, Consumer<String> problems) throws IOException {
        List<String> paths =
                manifest.unique() == null ? List.of() : manifest.unique().released();
        open(paths, true);
        for (String path : paths) {
            KeptFile old = files.get(path);
            if (old == null || !old.live() || !old.kind().isDerived()) {
                problems.accept("releases " + path + ", which is no live file of a keyed table");
            } else {
                files.put(path, old.withReplacedAt(manifest.committedAt()));
            }
        }
    }

    private void addFirstFiles(
            Manifest manifest, Manifest.Segment segment, Instant ingested, Consumer<String> problems) {
        for (Artifact artifact : segment.artifacts()) {
            add(KeptFile.first(artifact, manifest.commit(), segment.range(), ingested), problems);
        }
    }

    /** The first release did not record when a backfill's messages were ingested. The files that it read tell. */
    private Optional<Instant> ingested(Manifest.Segment backfill) throws IOException {
        if (backfill.ingestedUntil() != null) {
            return Optional.of(backfill.ingestedUntil());
        }
        KeptFile segment = files.get(backfill.range().segmentPath());
        return Optional.ofNullable(
                        segment != null
                                ? segment
                                : new Inventory(reader, totals, summary, 0, files, parts)
                                        .oldest(group -> group.overlaps(backfill.range()), 1).stream()
                                                .findAny()
                                                .orElse(null))
                .map(KeptFile::ingestedUntil);
    }

    private void merge(Manifest manifest, MergedFile merged, Consumer<String> problems) {
        long rows = 0;
        OffsetSet offsets = OffsetSet.of(merged.offsets());
        for (String path : merged.replaces()) {
            KeptFile old = files.get(path);
            if (old == null || !old.live() || !old.folder().equals(Layout.folderOf(merged.path()))) {
                problems.accept("merges " + path + ", which is no live file of that folder");
                continue;
            }
            if (!old.offsets().stream().allMatch(offsets::contains)) {
                problems.accept("merges " + path + " into a file that lacks its offsets");
            }
            rows += old.rows();
            files.put(path, old.withReplacedAt(manifest.committedAt()));
        }
        if (rows != merged.rows() && !merged.kind().isDerived()) {
            // A repair or an erasure retires what it replaces at once.
            if (!manifest.retired().containsAll(merged.replaces())) {
                problems.accept("merges " + rows + " rows into " + merged.path() + ", which has " + merged.rows());
            }
            thinned.add(Layout.tableOf(merged.path()));
        }
        add(KeptFile.of(merged, manifest.commit()), problems);
    }

    /** A rewrite has the age and standing of its old file, which this takes out of {@code retired}. */
    private void rewrite(
            Manifest manifest, Manifest.Segment segment, Map<String, KeptFile> retired, Consumer<String> problems) {
        Map<String, Function<Instant, KeptFile>> rewrites = new TreeMap<>();
        segment.artifacts()
                .forEach(file -> rewrites.put(
                        file.path(), time -> KeptFile.first(file, manifest.commit(), segment.range(), time)));
        Optional.ofNullable(segment.rewritten())
                .ifPresent(path -> rewrites.put(
                        path, time -> KeptFile.privateSegment(path, manifest.commit(), segment.range(), time)));
        rewrites.forEach((path, ofTime) -> {
            KeptFile old = retired.remove(SegmentRange.firstPath(path));
            if (old == null) {
                problems.accept("rewrites a file as " + path + " that is not kept");
            } else {
                KeptFile file = ofTime.apply(old.ingestedUntil()).withReplacedAt(old.replacedAt());
                add(file, problems);
                if (old.live() && old.rows() != file.rows()) {
                    thinned.add(file.table());
                }
            }
        });
    }

    private void add(KeptFile file, Consumer<String> problems) {
        changedFiles++;
        if (file.path().contains("..") && List.of(file.path().split("/")).contains("..")) {
            problems.accept("lists " + file.path() + ", which is outside the topic's folder");
        } else if (files.put(file.path(), file) != null) {
            problems.accept("lists " + file.path() + " a second time");
        }
    }

    /** Opens the parts that list any of these files. */
    private void open(List<String> paths, boolean live) throws IOException {
        List<String> elsewhere =
                paths.stream().filter(path -> !files.containsKey(path)).toList();
        PathSearch search = new PathSearch(elsewhere);
        for (SummaryPart part : elsewhere.isEmpty() ? List.<SummaryPart>of() : Inventory.oldestFirst(parts)) {
            if (part.live() == live && open(part, search)) {
                parts.remove(part);
            }
        }
    }

    private boolean open(SummaryPart part, PathSearch search) throws IOException {
        if (!search.test(part)) {
            return false;
        }
        SummaryPart.Content content = reader.read(part);
        List<KeptFile> hits = content.files().stream().filter(search).toList();
        hits.forEach(search::found);
        List<SummaryPart> closed = new ArrayList<>();
        for (SummaryPart inner : content.parts()) {
            if (!open(inner, search)) {
                closed.add(inner);
            }
        }
        if (hits.isEmpty() && closed.size() == content.parts().size()) {
            return false;
        }
        content.files().forEach(file -> files.put(file.path(), file));
        changedFiles += content.files().size();
        parts.addAll(closed);
        opened.add(part.name());
        return true;
    }

    /** The summary of its commit. It must have been started {@link #from} the one before. */
    public Summary.Draft summarise(String topic, Summary.Shape shape) {
        return new Summary(topic, summary, totals, List.copyOf(files.values()), parts, opened).inParts(shape);
    }
}
