package io.weir.sql.iceberg;

import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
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

    private static final String COMMIT = "weir.commit";
    private static final String COMPLETE_UNTIL = "weir.complete_until";
    private static final String ACCOUNTED = "weir.accounted-messages";
    private static final Map<String, String> PROPERTIES = Map.of(
            TableProperties.MANIFEST_MERGE_ENABLED,
            "false",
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
        this.store = store;
        this.versions = new MetadataFiles(store, source);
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
        return file.location().substring(file.location().startsWith(topicFolder) ? topicFolder.length() : 0);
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
    void addSnapshot(long commit, List<DataFile> added, List<DataFile> removed, boolean sameRows) {
        if (sameRows) {
            RewriteFiles update = table.newRewrite()
                    .validateFromSnapshot(table.currentSnapshot().snapshotId());
            added.forEach(update::addFile);
            removed.forEach(update::deleteFile);
            commit(update, commit);
        } else {
            OverwriteFiles update = table.newOverwrite();
            added.forEach(update::addFile);
            removed.forEach(update::deleteFile);
            commit(update, commit);
        }
        changed = true;
        mergeManifests(commit);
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
    private void deleteFilesOf(List<Snapshot> all, List<Long> expired) {
        try {
            Set<String> unused = new HashSet<>();
            Set<Snapshot> neighbours = new HashSet<>();
            for (int index = 0; index < all.size(); index++) {
                Snapshot snapshot = all.get(index);
                if (expired.contains(snapshot.snapshotId())) {
                    unused.add(snapshot.manifestListLocation());
                    snapshot.allManifests(files).forEach(manifest -> unused.add(manifest.path()));
                    neighbours.addAll(all.subList(Math.max(0, index - 1), index + 2));
                }
            }
            neighbours.stream()
                    .filter(snapshot -> !expired.contains(snapshot.snapshotId()))
                    .forEach(kept -> kept.allManifests(files).forEach(manifest -> unused.remove(manifest.path())));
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
            return AbsoluteLocations.of(store, versions.folder() + "/manifests/" + name);
        }

        @Override
        public LocationProvider locationProvider() {
            throw new UnsupportedOperationException("Iceberg writes no data files here");
        }
    }
}
