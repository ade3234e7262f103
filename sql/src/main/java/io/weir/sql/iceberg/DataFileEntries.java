package io.weir.sql.iceberg;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import io.weir.views.parquet.Footer;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;

/** Describes a table's files as Iceberg's manifests list them. */
record DataFileEntries(Store store, LakeTable table, Partitioning partitioning) {
    DataFile withMetrics(TableFile file) throws IOException {
        try {
            FileMetaData footer = Footer.read(store, table.lakePath(file.path()), file.bytes());
            return describe(file)
                    .withMetrics(FooterMetrics.of(partitioning.spec().schema(), footer))
                    .withSplitOffsets(footer.getRow_groups().stream()
                            .map(RowGroup::getFile_offset)
                            .toList())
                    .build();
        } catch (NoSuchFileException retired) {
            // Mostly a later commit has retired it. If not, the queries that need it fail, and others go on.
            return describe(file).build();
        } catch (EOFException | CorruptLakeException damaged) {
            // Left out, its rows would be missing from answers in silence. Listed, it fails the queries that need it.
            OperatorLog.warn("the Iceberg table " + table.database() + "." + table.name() + " lists a damaged file: "
                    + FailureText.of(damaged) + "; run weir verify");
            return describe(file).build();
        }
    }

    /** Enough to remove it by. */
    DataFile named(String path) {
        return describe(new TableFile(path, 0, 0)).build();
    }

    private DataFiles.Builder describe(TableFile file) {
        DataFiles.Builder builder = DataFiles.builder(partitioning.spec())
                .withPath(AbsoluteLocations.of(store, table.lakePath(file.path())))
                .withFormat(FileFormat.PARQUET)
                .withRecordCount(file.rows())
                .withFileSizeInBytes(file.bytes());
        return partitioning.spec().isPartitioned() ? builder.withPartition(partitioning.of(file.path())) : builder;
    }
}
