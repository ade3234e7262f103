package io.weir.tests.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;

/** An Iceberg table in a folder, as the library plans it and DuckDB reads it. */
public final class IcebergScan {
    public final org.apache.iceberg.Table table;
    public final List<FileScanTask> tasks = new ArrayList<>();

    public IcebergScan(Path lake, String topic, String name) throws IOException {
        Path metadata = lake.resolve("topics/" + topic + "/iceberg/" + name + "/metadata");
        Path latest =
                metadata.resolve("v" + Files.readString(metadata.resolve("version-hint.text")) + ".metadata.json");
        this.table = new BaseTable(new StaticTableOperations(latest.toString(), new LocalIO()), name);
        try (CloseableIterable<FileScanTask> planned = table.newScan()
                .planWith(MoreExecutors.newDirectExecutorService())
                .planFiles()) {
            planned.forEach(tasks::add);
        }
    }

    public Set<String> deleteFiles() {
        return tasks.stream()
                .flatMap(task -> task.deletes().stream())
                .map(DeleteFile::location)
                .collect(Collectors.toSet());
    }

    /** Of the rows that no delete file takes, of those that the library says apply. */
    public List<String> column(String name) throws SQLException {
        return tasks.isEmpty()
                ? List.of()
                : DuckDb.query(
                        tasks.stream().map(task -> select(name, task)).collect(Collectors.joining(" UNION ALL ")));
    }

    private static String select(String column, FileScanTask task) {
        return "SELECT " + column + " FROM read_parquet('" + local(task.file().location())
                + "', file_row_number = true, hive_partitioning = false) WHERE true"
                + task.deletes().stream()
                        .map(deletes -> " AND file_row_number NOT IN (SELECT pos FROM '" + local(deletes.location())
                                + "' WHERE file_path = '" + task.file().location() + "')")
                        .collect(Collectors.joining());
    }

    private static String local(String location) {
        return location.replaceFirst("^file://", "");
    }

    private static final class LocalIO implements FileIO {
        private static final long serialVersionUID = 1;

        @Override
        public InputFile newInputFile(String location) {
            return org.apache.iceberg.Files.localInput(local(location));
        }

        @Override
        public OutputFile newOutputFile(String location) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void deleteFile(String location) {
            throw new UnsupportedOperationException();
        }
    }
}
