package io.weir.sql.iceberg;

import static java.util.Objects.requireNonNull;

import io.weir.lake.chain.Chain;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.sql.table.TableFile;
import io.weir.views.unique.UniqueTable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.expressions.Expressions;

/** Checks that each Iceberg table has exactly the files of the commit that it says it covers. To lag is no fault. */
public final class IcebergAudit {
    private IcebergAudit() {}

    public static void run(Store store, TopicDefinition topic, Consumer<Fault> faults) throws IOException {
        Chain<Manifest> manifests = Manifest.chain(store, topic.name());
        List<Mirror> mirrors = new ArrayList<>();
        for (LakeTable table : new LakeTables(store).of(topic)) {
            read(store, table, faults).ifPresent(mirrors::add);
        }
        long last = mirrors.stream().mapToLong(Mirror::commit).max().orElse(0);
        if (last > 0 && !manifests.has(last)) {
            // This tells a last manifest that was lost from one that a crash kept from being written.
            faults.accept(new Fault(manifests.path(last), "is missing, and an Iceberg table was made from it"));
            return;
        }
        InventoryTracker inventories = new InventoryTracker(store, topic.name());
        for (Mirror mirror : mirrors) {
            try {
                if (mirror.commit() > manifests.floor() || manifests.floor() == 0) {
                    mirror.compare(store, inventories.at(mirror.commit()), faults);
                }
            } catch (CorruptLakeException | NoSuchFileException | RuntimeException damaged) {
                // The audit of the manifests names it, and there is nothing to compare with.
            }
        }
    }

    private static Optional<Mirror> read(Store store, LakeTable table, Consumer<Fault> faults) throws IOException {
        MetadataFiles versions = new MetadataFiles(store, table);
        while (true) {
            Optional<Long> version = versions.latest().map(MetadataFiles.Version::number);
            try {
                return version.isEmpty() ? Optional.empty() : Optional.of(read(store, table, versions.folder()));
            } catch (NoSuchFileException
                    | EOFException
                    | CorruptLakeException
                    | RuntimeException e) { // A later version may have expired the files that were being read.
                if (versions.latest().map(MetadataFiles.Version::number).equals(version)) {
                    faults.accept(
                            new Fault(versions.folder(), "cannot be read as an Iceberg table: " + FailureText.of(e)));
                    return Optional.empty();
                }
            }
        }
    }

    private static Mirror read(Store store, LakeTable table, String folder) throws IOException {
        PendingTableMetadata stored = new PendingTableMetadata(store, table, new Partitioning(table));
        List<TableFile> files = stored.files(Expressions.alwaysTrue(), false).stream()
                .map(file -> new TableFile(stored.pathInTopic(file), file.recordCount(), file.fileSizeInBytes()))
                .toList();
        PositionDeletes deletes = new PositionDeletes();
        for (DeleteFile file : stored.deleteFiles()) {
            deletes.read(store, file, stored);
        }
        return new Mirror(table, folder, stored.commit(), files, deletes);
    }

    private record Mirror(LakeTable table, String folder, long commit, List<TableFile> files, PositionDeletes deletes) {
        void compare(Store store, Inventory expected, Consumer<Fault> faults) throws IOException {
            List<KeptFile> live =
                    table.keyed() == null ? table.liveFiles(expected) : compareDeletes(store, expected, faults);
            Set<TableFile> unmatched =
                    new LinkedHashSet<>(live.stream().map(TableFile::of).toList());
            for (TableFile file : files) {
                if (!unmatched.remove(file)) {
                    faults.accept(
                            new Fault(folder, "has " + describe(file) + ", unlike the manifests up to " + commit));
                }
            }
            for (TableFile file : unmatched) {
                faults.accept(new Fault(folder, "lacks " + describe(file) + ", unlike the manifests up to " + commit));
            }
        }

        /** Returns the data files that a keyed table should have. */
        private List<KeptFile> compareDeletes(Store store, Inventory expected, Consumer<Fault> faults)
                throws IOException {
            String view = requireNonNull(table.view());
            List<UniqueTable.Part> parts =
                    UniqueTable.read(store, table.topic(), view, table.version(), expected, null).parts().stream()
                            .filter(part -> !part.empty())
                            .toList();
            for (UniqueTable.Part part : parts) {
                long deleted = deletes.sizeIn(part.file().path());
                if (deleted != part.superseded() && !UniqueTable.isStale(expected.totals(), view, table.version())) {
                    faults.accept(new Fault(
                            folder,
                            "deletes " + deleted + " rows of " + part.file().path() + ", and " + part.superseded()
                                    + " are superseded by commit " + commit));
                }
            }
            return parts.stream().map(UniqueTable.Part::file).toList();
        }

        private static String describe(TableFile file) {
            return file.path() + " with " + file.rows() + " rows in " + file.bytes() + " bytes";
        }
    }
}
