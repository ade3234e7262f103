package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Lays out row groups and a footer in a staged file. */
final class ParquetFile implements Closeable {
    static final byte[] MAGIC = "PAR1".getBytes(UTF_8);
    private static final int WRITE_BYTES = 1 << 16;

    private final ParquetSchema schema;
    private final StagedOutput output;
    /** Each row group but the last as a footer of its own, which takes a tenth of the heap that its objects would. */
    private final List<byte[]> rowGroups = new ArrayList<>();

    private @Nullable RowGroup lastGroup;
    private long rows;

    ParquetFile(ParquetSchema schema, StagedOutput output) {
        this.schema = schema;
        this.output = output;
    }

    /** Takes a chunk for each leaf, in order. */
    void addRowGroup(List<ColumnChunk> chunks, int groupRows) throws IOException {
        OutputStream out = new BufferedOutputStream(output, WRITE_BYTES);
        long start = output.position();
        if (start == 0) {
            out.write(MAGIC);
            start = MAGIC.length;
        }
        RowGroup group = new RowGroup().setNum_rows(groupRows).setFile_offset(start);
        long position = start;
        long uncompressedBytes = 0;
        for (ColumnChunk chunk : chunks) {
            ColumnMetaData metadata = chunk.writeTo(out, position);
            group.addToColumns(new org.apache.parquet.format.ColumnChunk(0).setMeta_data(metadata));
            position += chunk.bytes();
            uncompressedBytes += metadata.getTotal_uncompressed_size();
        }
        out.flush();
        group.setTotal_byte_size(uncompressedBytes).setTotal_compressed_size(position - start);
        if (lastGroup != null) {
            GrowableBuffer encoded = new GrowableBuffer();
            Util.writeFileMetaData(new FileMetaData(1, List.of(), 0, List.of(lastGroup)), encoded);
            rowGroups.add(encoded.copy());
        }
        lastGroup = group;
        rows += groupRows;
    }

    StagedFile finish(Artifact.Kind kind, @Nullable String view, @Nullable Integer version, String path)
            throws IOException {
        List<RowGroup> groups = new ArrayList<>();
        for (byte[] group : rowGroups) {
            groups.addAll(Util.readFileMetaData(new ByteArrayInputStream(group)).getRow_groups());
        }
        groups.add(requireNonNull(lastGroup));
        GrowableBuffer footer = new GrowableBuffer();
        Util.writeFileMetaData(
                new FileMetaData(1, schema.elements(), rows, groups)
                        .setCreated_by("weir version 1")
                        .setColumn_orders(Collections.nCopies(
                                schema.leaves().size(), ColumnOrder.TYPE_ORDER(new TypeDefinedOrder()))),
                footer);
        footer.writeInt(footer.size());
        footer.write(MAGIC);
        output.write(footer.bytes(), 0, footer.size());
        return output.finish(kind, view, version, path, rows);
    }

    @Override
    public void close() throws IOException {
        output.close();
    }
}
