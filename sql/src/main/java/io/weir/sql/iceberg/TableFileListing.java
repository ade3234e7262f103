package io.weir.sql.iceberg;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableChanges;
import io.weir.sql.table.TableFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;

/**
 * The files of a table as of one commit, less those that a filter rules out.
 *
 * @param messages how many the topic has had
 * @param missingMessages how many of those the table never dealt with: its gaps
 */
public record TableFileListing(long commit, List<TableFile> files, long messages, long missingMessages) {
    /** So many manifests are read sooner than Iceberg's readers are loaded. */
    private static final int FEW_COMMITS = 200;

    private static final int MANIFESTS_AT_ONCE = 32;

    /** Lists the latest commit. In a long history, Iceberg's metadata stands in for the manifests that it covers. */
    public static TableFileListing of(Store store, LakeTable table, Expression filter) throws IOException {
        Chain<Manifest> manifests = Manifest.chain(store, table.topic());
        long last = manifests.lastNumber();
        Partitioning partitioning = new Partitioning(table);
        Start start = last > FEW_COMMITS ? Start.fromIceberg(store, table, partitioning, filter) : Start.EMPTY;
        last = Math.max(last, start.commit());

        TableChanges changes = new TableChanges(table);
        for (long first = start.commit() + 1; first <= last; first += MANIFESTS_AT_ONCE) {
            List<String> paths = LongStream.rangeClosed(first, Math.min(last, first + MANIFESTS_AT_ONCE - 1))
                    .mapToObj(manifests::path)
                    .toList();
            List<byte[]> contents = store.readAll(paths);
            for (int index = 0; index < paths.size(); index++) {
                changes.include(JsonRecords.decode(paths.get(index), contents.get(index), Manifest.class));
            }
        }
        List<TableFile> files = Stream.concat(
                        start.files().stream().filter(file -> !changes.removed().contains(file.path())),
                        changes.added().stream().filter(partitioning.mayMatch(filter)))
                .toList();
        long messages = last == 0
                ? 0
                : manifests.read(last).nextOffsets().stream()
                        .mapToLong(Long::longValue)
                        .sum();
        return new TableFileListing(
                last, files, messages, messages - start.accountedMessages() - changes.accountedMessages());
    }

    private record Start(long commit, List<TableFile> files, long accountedMessages) {
        static final Start EMPTY = new Start(0, List.of(), 0);

        static Start fromIceberg(Store store, LakeTable table, Partitioning partitioning, Expression filter)
                throws IOException {
            PendingTableMetadata stored = new PendingTableMetadata(store, table, partitioning);
            List<DataFile> found = new ArrayList<>();
            try (CloseableIterable<FileScanTask> tasks =
                    stored.scan().filter(filter).planFiles()) {
                tasks.forEach(task -> found.add(task.file()));
            } catch (NotFoundException expired) {
                return EMPTY;
            }
            found.sort(Comparator.comparing(DataFile::dataSequenceNumber)
                    .thenComparing(
                            file -> file.location().substring(file.location().lastIndexOf('/'))));
            int topicFolder = AbsoluteLocations.of(store, table.lakePath("")).length();
            return new Start(
                    stored.commit(),
                    found.stream()
                            .map(file -> new TableFile(
                                    file.location().substring(topicFolder), file.recordCount(), file.fileSizeInBytes()))
                            .toList(),
                    stored.accountedMessages());
        }
    }
}
