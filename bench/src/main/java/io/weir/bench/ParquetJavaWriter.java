package io.weir.bench;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.segment.Compression;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;

/**
 * parquet-java at its quickest, for scalars and lists of them. Values go straight to its column writers, with no record
 * objects. It has Weir's compressor, and tries a dictionary only where Weir's file shows that one pays.
 */
final class ParquetJavaWriter {
    private final MessageType schema;
    private final ParquetProperties properties;
    private final long groupRows;
    private final PageCompressor compressor = new PageCompressor();

    /** Takes the schema, the size of row groups and the choice of dictionaries from a file of Weir's. */
    ParquetJavaWriter(FileMetaData model) throws IOException {
        ParquetMetadata footer = new ParquetMetadataConverter().fromParquetMetadata(model);
        BlockMetaData group = footer.getBlocks().get(0);
        ParquetProperties.Builder settings = ParquetProperties.builder()
                .withPageRowCountLimit(Integer.MAX_VALUE)
                .withSizeStatisticsEnabled(false);
        for (ColumnChunkMetaData chunk : group.getColumns()) {
            settings.withDictionaryEncoding(chunk.getPath().toDotString(), chunk.hasDictionaryPage());
        }
        this.schema = footer.getFileMetaData().getSchema();
        this.properties = settings.build();
        this.groupRows = group.getRowCount();
    }

    StagedFile write(List<RowVector> runs, Staging staging) throws IOException {
        try (StagedOutput output = staging.create()) {
            ParquetFileWriter file = new ParquetFileWriter(
                    new Target(output), schema, ParquetFileWriter.Mode.CREATE, Long.MAX_VALUE, 0, null, properties);
            file.start();
            long rows = 0;
            for (Iterator<RowVector> left = runs.iterator(); left.hasNext(); ) {
                rows += writeGroup(left, file);
            }
            file.end(Map.of());
            return output.finish(Artifact.Kind.VIEW, "events", 1, "events.parquet", rows);
        }
    }

    private long writeGroup(Iterator<RowVector> runs, ParquetFileWriter file) throws IOException {
        ColumnDescriptor[] columns = schema.getColumns().toArray(ColumnDescriptor[]::new);
        try (ColumnChunkPageWriteStore pages = new ColumnChunkPageWriteStore(
                        compressor, schema, properties.getAllocator(), properties.getColumnIndexTruncateLength());
                ColumnWriteStore store = properties.newColumnWriteStore(schema, pages)) {
            ColumnWriter[] writers =
                    schema.getColumns().stream().map(store::getColumnWriter).toArray(ColumnWriter[]::new);
            long rows = 0;
            while (rows < groupRows && runs.hasNext()) {
                RowVector run = runs.next();
                for (int column = 0; column < columns.length; column++) {
                    writeColumn(run.field(column), columns[column], writers[column]);
                }
                // Pages are cut only here, when every column has the whole run.
                for (int row = 0; row < run.size(); row++) {
                    store.endRecord();
                }
                rows += run.size();
            }
            file.startBlock(rows);
            store.flush();
            pages.flushToFileWriter(file);
            file.endBlock();
            return rows;
        }
    }

    private static void writeColumn(Vector vector, ColumnDescriptor column, ColumnWriter writer) {
        for (int row = 0; row < vector.size(); row++) {
            if (!(vector instanceof ListVector list)) {
                writeValue(vector, row, 0, column, writer);
            } else if (list.start(row) == list.end(row)) {
                writer.writeNull(0, list.isNull(row) ? 0 : 1);
            } else {
                for (int element = list.start(row); element < list.end(row); element++) {
                    writeValue(list.elements(), element, element == list.start(row) ? 0 : 1, column, writer);
                }
            }
        }
    }

    private static void writeValue(Vector vector, int row, int repeated, ColumnDescriptor column, ColumnWriter writer) {
        int defined = column.getMaxDefinitionLevel();
        if (vector.isNull(row)) {
            writer.writeNull(repeated, defined - 1);
        } else if (vector instanceof BytesVector text) {
            writer.write(
                    Binary.fromConstantByteArray(text.bytes(), text.start(row), text.length(row)), repeated, defined);
        } else if (vector instanceof DoubleVector numbers) {
            writer.write(numbers.get(row), repeated, defined);
        } else {
            long value = ((LongVector) vector).get(row);
            switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                case BOOLEAN -> writer.write(value != 0, repeated, defined);
                case INT32 -> writer.write((int) value, repeated, defined);
                default -> writer.write(value, repeated, defined);
            }
        }
    }

    /** Gathers each page in one buffer, which it keeps. */
    private static final class PageCompressor extends ByteArrayOutputStream implements BytesInputCompressor {
        private final Compression compression = new Compression();

        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            reset();
            page.writeAllTo(this);
            int size = compression.compress(buf, 0, count);
            return BytesInput.from(compression.takeOutput(), 0, size);
        }

        @Override
        public CompressionCodecName getCodecName() {
            return CompressionCodecName.ZSTD;
        }

        @Override
        public void release() {
            // The context serves the next file too, as Weir's does.
        }
    }

    private record Target(StagedOutput output) implements OutputFile {
        @Override
        public PositionOutputStream create(long blockBytes) {
            var buffer = new BufferedOutputStream(output, 1 << 16) {
                long position() {
                    return output.position() + count;
                }
            };
            return new DelegatingPositionOutputStream(buffer) {
                @Override
                public long getPos() {
                    return buffer.position();
                }

                /** To close a staged file before it is finished would discard it. */
                @Override
                public void close() throws IOException {
                    flush();
                }
            };
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockBytes) {
            return create(blockBytes);
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
