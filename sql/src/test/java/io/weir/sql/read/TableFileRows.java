package io.weir.sql.read;

import io.weir.lake.manifest.Manifest;
import io.weir.sql.TestLake;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableChanges;
import io.weir.sql.table.TableFile;
import io.weir.views.parquet.Footer;
import io.weir.views.type.Field;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.RecordAndPosition;
import org.apache.flink.formats.parquet.ParquetColumnarRowInputFormat;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.Row;
import org.apache.parquet.format.FileMetaData;

/** One file of a view {@code v}, as each reader gives it. Rows are copied first, as between chained operators. */
record TableFileRows(TestLake lake, String path, long bytes, List<Field> columns) {
    static TableFileRows write(Path folder, String columnsYaml, String... payloads) throws IOException {
        TestLake lake = new TestLake(folder, "v: {columns: [" + columnsYaml + "]}");
        Manifest commit = lake.commit(payloads);
        LakeTable table = lake.table("v");
        TableFile file =
                new TableChanges(table).include(commit).added().iterator().next();
        List<Field> own = table.columns().stream()
                .filter(column -> !column.name().startsWith("_"))
                .toList();
        return new TableFileRows(lake, table.lakePath(file.path()), file.bytes(), own);
    }

    TableFileRows as(Field... wanted) {
        return new TableFileRows(lake, path, bytes, List.of(wanted));
    }

    RowBatchReader open() throws IOException {
        return RowBatchReader.open(lake.store, path, Footer.read(lake.store, path, bytes), columns);
    }

    List<Row> byChosenReader() throws IOException {
        return all(open());
    }

    List<Row> byWeirsReader() throws IOException {
        FileMetaData footer = Footer.read(lake.store, path, bytes);
        return all(new RecordBatchReader(lake.store, path, footer, columns));
    }

    /** Through flink-parquet's own input format, with nothing of Weir's between. */
    List<Row> byStockFormat() throws IOException {
        RowDataSerializer serializer = new RowDataSerializer(FlinkTypes.rowType(columns));
        return byStockFormat(row -> serializer.toBinaryRow(row).copy());
    }

    List<Row> byStockFormat(UnaryOperator<RowData> copy) throws IOException {
        BulkFormat<RowData, FileSourceSplit> format = new ParquetColumnarRowInputFormat<>(
                new org.apache.hadoop.conf.Configuration(false), FlinkTypes.rowType(columns), null, 2048, true, true);
        org.apache.flink.core.fs.Path file = new org.apache.flink.core.fs.Path(lake.location + "/" + path);
        List<RowData> rows = new ArrayList<>();
        try (BulkFormat.Reader<RowData> reader =
                format.createReader(new Configuration(), new FileSourceSplit("1", file, 0, bytes, 0, bytes))) {
            for (BulkFormat.RecordIterator<RowData> batch = reader.readBatch();
                    batch != null;
                    batch = reader.readBatch()) {
                for (RecordAndPosition<RowData> row = batch.next(); row != null; row = batch.next()) {
                    rows.add(copy.apply(row.getRecord()));
                }
                batch.releaseBatch();
            }
        }
        return external(rows);
    }

    private List<Row> all(RowBatchReader reader) throws IOException {
        List<RowData> rows = new ArrayList<>();
        for (List<RowData> batch = reader.next(); !batch.isEmpty(); batch = reader.next()) {
            rows.addAll(batch);
        }
        RowDataSerializer serializer = new RowDataSerializer(FlinkTypes.rowType(columns));
        return external(rows.stream().map(serializer::copy).toList());
    }

    private List<Row> external(List<RowData> rows) {
        DataStructureConverter<Object, Object> converter =
                DataStructureConverters.getConverter(FlinkTypes.row(columns));
        converter.open(getClass().getClassLoader());
        return rows.stream().map(row -> (Row) converter.toExternal(row)).toList();
    }
}
