package io.weir.sql.iceberg;

import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;

/**
 * A table's metadata, held in memory. Iceberg's library commits to it and not to the lake, so it never meets a conflict
 * and never repeats an append on top of another writer's.
 */
final class PendingTableMetadata {

    private static final int MANIFESTS_PER_MERGE = 16;

    /** A manifest with more files is left alone, so that a query can skip most of a long history. */
    private static final int MAX_FILES_TO_MERGE = 4095;

    private static final String MANIFESTS = "manifests";
    private static final String DELETES = "deletes";
    private static final String COMMIT = "weir.commit";
    private static final String SOURCES = "weir.sources";
    private static final String COMPLETE_UNTIL = "weir.complete_until";
    private static final String ACCOUNTED = "weir.accounted-messages";
    private static final Map<String, String> PROPERTIES = Map.of(
            TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
            Integer.toString(MetadataFiles.KEPT),
            TableProperties.COMMIT_NUM_RETRIES,
            "0");

    /** The threads of the library's own pool would outlive the job. */
    private final ExecutorService thisThread = MoreExecutors.newDirectExecutorService();

    private final Store store;
    private final MetadataFiles versions;
    private final StoreFileIO files;
    private final String topicFolder;
    private final long baseNumber;

    private final BaseTable table;
    private TableMetadata metadata;
    private boolean changed;

    /** Starts from the latest version, or from nothing if there is none that fits the lake as it is. */
    PendingTableMetadata(Store store, LakeTable source, Partitioning partitioning) throws IOException {
        this(store, source, partitioning, 0);
    }

    /** @param beganAfter a version from before this commit is of a removed topic, and does not fit */
    PendingTableMetadata(Store store, LakeTable source, Partitioning partitioning, long beganAfter) throws IOException {
        this(store, source, new MetadataFiles(store, source), partitioning, beganAfter);
    }

    /** @param versions may remember its last write, which spares listings */
    PendingTableMetadata(
            Store store, LakeTable source, MetadataFiles versions, Partitioning partitioning, long beganAfter)
            throws IOException {
        this.store = store;
        this.versions = versions;
        this.topicFolder = AbsoluteLocations.of(store, source.lakePath(""));
        this.files = new StoreFileIO(store, versions.folder());
        Optional<MetadataFiles.Version> latest = versions.latest();
        this.baseNumber = latest.map(MetadataFiles.Version::number).orElse(0L);
        String location = AbsoluteLocations.of(store, versions.folder());
        Schema schema = partitioning.spec().schema();
        // Iceberg's paths are absolute, so a lake that was moved or copied needs its metadata anew.
        Optional<TableMetadata> fitting = latest.map(MetadataFiles.Version::parse)
                .filter(stored -> stored.location().equals(location)
                        && stored.propertyAsLong(COMMIT, 0) >= beganAfter
                        && stored.spec().compatibleWith(partitioning.spec()));
        this.changed = fitting.isEmpty();
        this.metadata = fitting.orElseGet(() -> TableMetadata.buildFromEmpty(2)
                .assignUUID()
                .setLocation(location)
                .setCurrentSchema(schema, schema.highestFieldId())
                .setDefaultPartitionSpec(partitioning.spec())
                .setDefaultSortOrder(SortOrder.unsorted())
                .setProperties(PROPERTIES)
                // Only Iceberg's own merging takes the manifests of deletes.
                .setProperties(Map.of(TableProperties.MANIFEST_MERGE_ENABLED, Boolean.toString(source.keyed() != null)))
                .build());
        this.table = new BaseTable(new Operations(), source.name(), report -> {});
    }

    /** The last of the topic's commits that this covers. */
    long commit() {
        return metadata.propertyAsLong(COMMIT, 0);
    }

    long accountedMessages() {
        return metadata.propertyAsLong(ACCOUNTED, 0);
    }

    /** -1 if there is none. */
    long snapshotId() {
        return metadata.currentSnapshot() == null
                ? -1
                : metadata.currentSnapshot().snapshotId();
    }

    /** Of a keyed table: a hash of the paths of the files that it was made from. */
    String sources() {
        return metadata.property(SOURCES, "");
    }

    void madeFrom(String sources) {
        changed |= !sources.equals(sources());
        metadata = TableMetadata.buildFrom(metadata)
                .setProperties(Map.of(SOURCES, sources))
                .build();
    }

    /** From the lake's root. */
    String deletesFolder() {
        return versions.folder() + "/" + DELETES;
    }

    /** Has a file deleted with the rest, should this not be published. */
    void wrote(String location) {
        files.wrote(location);
    }

    List<DeleteFile> deleteFiles() throws IOException {
        return table.currentSnapshot() == null
                ? List.of()
                : deleteFiles(table.currentSnapshot().deleteManifests(files));
    }

    private List<DeleteFile> deleteFiles(Collection<ManifestFile> manifests) throws IOException {
        List<DeleteFile> found = new ArrayList<>();
        for (ManifestFile manifest : manifests) {
            try (ManifestReader<DeleteFile> reader =
                    ManifestFiles.readDeleteManifest(manifest, files, metadata.specsById())) {
                reader.forEach(found::add);
            }
        }
        return found;
    }

    boolean changed() {
        return changed;
    }

    TableScan scan() {
        return table.newScan().planWith(thisThread);
    }

    /** Those that may have a row that passes the filter. */
    List<DataFile> files(Expression filter, boolean withStatistics) throws IOException {
        List<DataFile> found = new ArrayList<>();
        try (CloseableIterable<FileScanTask> tasks = (withStatistics ? scan().includeColumnStats() : scan())
                .filter(filter)
                .planFiles()) {
            tasks.forEach(task -> found.add(task.file()));
        }
        return found;
    }

    /** Its whole location, if it is not in the topic's folder. */
    String pathInTopic(DataFile file) {
        return pathInTopic(file.location());
    }

    String pathInTopic(String location) {
        return location.substring(location.startsWith(topicFolder) ? topicFolder.length() : 0);
    }

    /** Columns are only ever added, so a writer with an older definition changes nothing. */
    void widenTo(Schema schema) {
        if (schema.highestFieldId() >= metadata.lastColumnId()
                && !schema.asStruct().equals(metadata.schema().asStruct())) {
            metadata = TableMetadata.buildFrom(metadata)
                    .setCurrentSchema(schema, schema.highestFieldId())
                    .build();
            changed = true;
        }
    }

    /** @param sameRows makes it a {@code replace}, which incremental readers pass over */
    void addSnapshot(long commit, FileChanges changes, boolean sameRows) {
        if (sameRows && changes.mayBeRewrite()) {
            RewriteFiles update = table.newRewrite().validateFromSnapshot(snapshotId());
            changes.added().forEach(update::addFile);
            changes.removed().forEach(update::deleteFile);
            changes.addedDeletes().forEach(update::addFile);
            changes.removedDeletes().forEach(update::deleteFile);
            commit(update, commit);
        } else if (changes.addedDeletes().isEmpty() && changes.removedDeletes().isEmpty()) {
            OverwriteFiles update = table.newOverwrite();
            changes.added().forEach(update::addFile);
            changes.removed().forEach(update::deleteFile);
            commit(update, commit);
        } else {
            RowDelta update = table.currentSnapshot() == null
                    ? table.newRowDelta()
                    : table.newRowDelta().validateFromSnapshot(snapshotId());
            changes.added().forEach(update::addRows);
            changes.removed().forEach(update::removeRows);
            changes.addedDeletes().forEach(update::addDeletes);
            changes.removedDeletes().forEach(update::removeDeletes);
            commit(update, commit);
        }
        changed = true;
        mergeManifests(commit);
    }

    /**
     * Publishes the table as one snapshot with no past, and deletes the files of all others, whose bounds may quote erased rows.
     * Returns false if another writer got ahead.
     */
    boolean publishWithoutHistory() throws IOException {
        // Listed first, so no later version can refer to any of them but through this one.
        Set<String> unused = new HashSet<>();
        for (String part : List.of(MANIFESTS, DELETES)) {
            store.list(versions.folder() + "/" + part)
                    .forEach(file -> unused.add(AbsoluteLocations.of(store, file.path())));
        }
        FileChanges live = new FileChanges(files(Expressions.alwaysTrue(), true), List.of(), deleteFiles(), List.of());
        live.addedDeletes().forEach(file -> unused.remove(file.location()));
        metadata = TableMetadata.buildFrom(metadata)
                .removeSnapshots(metadata.snapshots())
                .build();
        if (!live.isEmpty()) {
            addSnapshot(commit(), live, false);
        }
        boolean published = publish();
        if (published) {
            unused.forEach(files::deleteFile);
        }
        return published;
    }

    private void commit(SnapshotUpdate<?> update, long commit) {
        update.scanManifestsWith(thisThread);
        update.writeManifestsWith(thisThread, 1);
        update.set(COMMIT, Long.toString(commit));
        update.commit();
    }

    /**
     * Merges manifests of like size, so a file's entry is rewritten three times at most. Iceberg's own merging rewrites
     * the largest manifest each time, which makes a commit dearer as the table grows.
     */
    private void mergeManifests(long commit) {
        Map<Integer, Set<ManifestFile>> bySize = table.currentSnapshot().dataManifests(files).stream()
                .filter(manifest -> liveFiles(manifest) <= MAX_FILES_TO_MERGE)
                .collect(Collectors.groupingBy(
                        manifest -> Integer.toHexString(liveFiles(manifest)).length(), Collectors.toSet()));
        for (Set<ManifestFile> alike : bySize.values()) {
            if (alike.size() >= MANIFESTS_PER_MERGE) {
                table.rewriteManifests()
                        .scanManifestsWith(thisThread)
                        .rewriteIf(alike::contains)
                        .clusterBy(file -> 0)
                        .set(COMMIT, Long.toString(commit))
                        .commit();
            }
        }
    }

    private static int liveFiles(ManifestFile manifest) {
        return manifest.addedFilesCount() + manifest.existingFilesCount();
    }

    void advanceTo(long commit, long accountedMessages) {
        metadata = TableMetadata.buildFrom(metadata)
                .setProperties(Map.of(COMMIT, Long.toString(commit), ACCOUNTED, Long.toString(accountedMessages)))
                .build();
    }

    void completeUntil(Instant time) {
        if (!time.toString().equals(metadata.property(COMPLETE_UNTIL, ""))) {
            metadata = TableMetadata.buildFrom(metadata)
                    .setProperties(Map.of(COMPLETE_UNTIL, time.toString()))
                    .build();
            changed = true;
        }
    }

    /** Returns false if another writer got ahead. This is of no use afterwards. */
    boolean publish() throws IOException {
        List<Snapshot> snapshots = metadata.snapshots();
        List<Long> expired =
                SnapshotThinning.expired(snapshots.stream()
                                .map(Snapshot::timestampMillis)
                                .toList())
                        .stream()
                        .map(index -> snapshots.get(index).snapshotId())
                        .toList();
        if (!expired.isEmpty()) {
            metadata =
                    TableMetadata.buildFrom(metadata).removeSnapshots(expired).build();
        }
        MetadataFiles.Outcome outcome = versions.create(baseNumber + 1, metadata);
        if (outcome == MetadataFiles.Outcome.TAKEN) {
            files.deleteWritten();
        } else if (outcome == MetadataFiles.Outcome.LATEST && !expired.isEmpty()) {
            deleteFilesOf(snapshots, expired);
        }
        return outcome == MetadataFiles.Outcome.LATEST;
    }

    /**
     * Only the writer that has published does this. The library's own clean-up reads the files first, and spends minutes
     * on retries if another writer has just deleted them. History is a line, so what the nearest kept
     * snapshots on both sides lack, all lack.
     */
    private void deleteFilesOf(List<Snapshot> all, List<Long> expired) throws IOException {
        try {
            Set<String> unused = new HashSet<>();
            Set<Snapshot> neighbours = new HashSet<>();
            Set<ManifestFile> ofExpired = new HashSet<>();
            Set<ManifestFile> ofKept = new HashSet<>();
            for (int index = 0; index < all.size(); index++) {
                Snapshot snapshot = all.get(index);
                if (expired.contains(snapshot.snapshotId())) {
                    unused.add(snapshot.manifestListLocation());
                    snapshot.allManifests(files).forEach(manifest -> unused.add(manifest.path()));
                    ofExpired.addAll(snapshot.deleteManifests(files));
                    neighbours.addAll(all.subList(Math.max(0, index - 1), index + 2));
                }
            }
            neighbours.stream()
                    .filter(snapshot -> !expired.contains(snapshot.snapshotId()))
                    .forEach(kept -> {
                        kept.allManifests(files).forEach(manifest -> unused.remove(manifest.path()));
                        ofKept.addAll(kept.deleteManifests(files));
                    });
            ofExpired.removeAll(ofKept);
            deleteFiles(ofExpired).forEach(file -> unused.add(file.location()));
            deleteFiles(ofExpired.isEmpty() ? Set.of() : ofKept).forEach(file -> unused.remove(file.location()));
            unused.forEach(files::deleteFile);
        } catch (NotFoundException overtaken) {
            // This writer was paused for dozens of commits. A few small files stay.
        }
    }

    /** For metadata that will not be published. */
    void discard() {
        files.deleteWritten();
    }

    private final class Operations implements TableOperations {
        @Override
        public TableMetadata current() {
            return metadata;
        }

        @Override
        public TableMetadata refresh() {
            return metadata;
        }

        @Override
        public void commit(TableMetadata base, TableMetadata next) {
            metadata = next;
        }

        @Override
        public FileIO io() {
            return files;
        }

        @Override
        public String metadataFileLocation(String name) {
            return AbsoluteLocations.of(store, versions.folder() + "/" + MANIFESTS + "/" + name);
        }

        @Override
        public LocationProvider locationProvider() {
            // The library asks for it with each delete file, and writes no file through it.
            return LocationProviders.locationsFor(metadata.location(), Map.of());
        }
    }
}
