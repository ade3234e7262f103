package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.lake.store.RangeReader;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Lays out row groups, their page indexes and a footer. */
final class ParquetFile {
    static final byte[] MAGIC = "PAR1".getBytes(UTF_8);
    private static final int WRITE_BYTES = 1 << 16;
    private static final int COPY_BYTES = 4 << 20;
    private static final int LARGE_GROUP_ROWS = 30_000;
    private static final int LARGE_GROUP_BYTES = 8 << 20;

    private final ParquetSchema schema;
    private final OutputStream output;
    /** Each row group but the last as a footer of its own, which takes a tenth of the heap that its objects would. */
    private final List<byte[]> rowGroups = new ArrayList<>();
    /** For each row group, one for each chunk or none. */
    private final List<List<PageIndex>> indexes = new ArrayList<>();

    private @Nullable RowGroup lastGroup;
    private long position;
    private long rows;

    ParquetFile(ParquetSchema schema, OutputStream output) {
        this.schema = schema;
        this.output = output;
    }

    /** Such a row group has page indexes even in a first file, so that a merge can copy it as it is. */
    static boolean isLarge(long rows, long bytes) {
        return rows >= LARGE_GROUP_ROWS || bytes >= LARGE_GROUP_BYTES;
    }

    /** Takes a chunk for each leaf, in order. */
    void addRowGroup(List<ColumnChunk> chunks, int groupRows, boolean indexed) throws IOException {
        long bytes =
                MAGIC.length + chunks.stream().mapToLong(ColumnChunk::bytes).sum();
        OutputStream out = new BufferedOutputStream(output, (int) Math.min(WRITE_BYTES, bytes));
        long start = begin(out);
        RowGroup group = new RowGroup().setNum_rows(groupRows).setFile_offset(start);
        List<PageIndex> pages = new ArrayList<>();
        long uncompressedBytes = 0;
        for (ColumnChunk chunk : chunks) {
            ColumnMetaData metadata = chunk.writeTo(out, position);
            group.addToColumns(new org.apache.parquet.format.ColumnChunk(0).setMeta_data(metadata));
            if (indexed) {
                pages.add(chunk.index(position));
            }
            position += chunk.bytes();
            uncompressedBytes += metadata.getTotal_uncompressed_size();
        }
        out.flush();
        add(group.setTotal_byte_size(uncompressedBytes).setTotal_compressed_size(position - start), pages);
    }

    /** Takes a row group with page indexes from another file of the same schema, but for its Bloom filters. */
    void copyRowGroup(RangeReader source, String path, RowGroup original) throws IOException {
        long shift = begin(output) - original.getFile_offset();
        long end = position + original.getTotal_compressed_size();
        while (position < end) {
            write(output, source.read(path, position - shift, (int) Math.min(COPY_BYTES, end - position)));
        }
        RowGroup group = original.deepCopy().setFile_offset(original.getFile_offset() + shift);
        List<PageIndex> pages = new ArrayList<>();
        for (org.apache.parquet.format.ColumnChunk chunk : group.getColumns()) {
            ColumnMetaData metadata = chunk.getMeta_data();
            metadata.setData_page_offset(metadata.getData_page_offset() + shift);
            if (metadata.isSetDictionary_page_offset()) {
                metadata.setDictionary_page_offset(metadata.getDictionary_page_offset() + shift);
            }
            metadata.unsetBloom_filter_offset();
            metadata.unsetBloom_filter_length();
            pages.add(PageIndex.of(
                    chunk.isSetColumn_index_offset()
                            ? source.read(path, chunk.getColumn_index_offset(), chunk.getColumn_index_length())
                            : new byte[0],
                    Util.readOffsetIndex(new ByteArrayInputStream(
                            source.read(path, chunk.getOffset_index_offset(), chunk.getOffset_index_length()))),
                    shift));
        }
        add(group, pages);
    }

    /** For one leaf of the last row group. The bytes begin with the filter's header. */
    void addBloomFilter(int leaf, byte[] filter) throws IOException {
        requireNonNull(lastGroup)
                .getColumns()
                .get(leaf)
                .getMeta_data()
                .setBloom_filter_offset(position)
                .setBloom_filter_length(filter.length);
        write(output, filter);
    }

    private long begin(OutputStream out) throws IOException {
        if (position == 0) {
            write(out, MAGIC);
        }
        return position;
    }

    private void write(OutputStream out, byte[] bytes) throws IOException {
        out.write(bytes);
        position += bytes.length;
    }

    /** For a file that stays open beside many others. The group can then get no Bloom filter. */
    void packLastGroup() throws IOException {
        if (lastGroup != null) {
            GrowableBuffer encoded = new GrowableBuffer();
            Util.writeFileMetaData(new FileMetaData(1, List.of(), 0, List.of(lastGroup)), encoded);
            rowGroups.add(encoded.copy());
            lastGroup = null;
        }
    }

    private void add(RowGroup group, List<PageIndex> pages) throws IOException {
        packLastGroup();
        lastGroup = group;
        indexes.add(pages);
        rows += group.getNum_rows();
    }

    /** Returns the footer that it wrote. */
    FileMetaData finish() throws IOException {
        begin(output);
        List<RowGroup> groups = new ArrayList<>();
        for (byte[] group : rowGroups) {
            groups.addAll(Util.readFileMetaData(new ByteArrayInputStream(group)).getRow_groups());
        }
        Optional.ofNullable(lastGroup).ifPresent(groups::add);
        GrowableBuffer tail = new GrowableBuffer();
        forEachIndex(groups, (chunk, index) -> {
            if (index.columnIndex().length > 0) {
                chunk.setColumn_index_offset(position + tail.size()).setColumn_index_length(index.columnIndex().length);
                tail.write(index.columnIndex(), 0, index.columnIndex().length);
            }
        });
        forEachIndex(groups, (chunk, index) -> {
            chunk.setOffset_index_offset(position + tail.size()).setOffset_index_length(index.offsetIndex().length);
            tail.write(index.offsetIndex(), 0, index.offsetIndex().length);
        });
        int footerStart = tail.size();
        FileMetaData footer = new FileMetaData(1, schema.elements(), rows, groups)
                .setCreated_by("weir version 1")
                .setColumn_orders(
                        Collections.nCopies(schema.leaves().size(), ColumnOrder.TYPE_ORDER(new TypeDefinedOrder())));
        Util.writeFileMetaData(footer, tail);
        tail.writeInt(tail.size() - footerStart);
        tail.write(MAGIC);
        output.write(tail.bytes(), 0, tail.size());
        return footer;
    }

    private void forEachIndex(
            List<RowGroup> groups, BiConsumer<org.apache.parquet.format.ColumnChunk, PageIndex> action) {
        for (int group = 0; group < groups.size(); group++) {
            for (int leaf = 0; leaf < indexes.get(group).size(); leaf++) {
                action.accept(
                        groups.get(group).getColumns().get(leaf),
                        indexes.get(group).get(leaf));
            }
        }
    }
}
