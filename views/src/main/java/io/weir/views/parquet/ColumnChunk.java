package io.weir.views.parquet;

import io.weir.lake.segment.Compression;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;

/**
 * The compressed pages of one leaf in one row group. Pages are of version 1, and plain or all from one dictionary,
 * since the vectorized readers of Flink and Iceberg take nothing else.
 */
final class ColumnChunk {
    /** The size at which pages are cut, before compression. */
    static final int PAGE_BYTES = 1 << 20;

    private final LeafColumn leaf;
    private final Compression compression;
    private final Statistics statistics = new Statistics().setNull_count(0);
    private final List<byte[]> pieces = new ArrayList<>();
    /** From the chunk's start. */
    private final List<PageLocation> pages = new ArrayList<>();

    private final ColumnIndex bounds = new ColumnIndex().setBoundary_order(BoundaryOrder.UNORDERED);
    private long dictionaryBytes;
    private long bytes;
    private long uncompressedBytes;
    private long values;
    private long rows;
    private boolean everyPageBounded = true;

    ColumnChunk(LeafColumn leaf, Compression compression) {
        this.leaf = leaf;
        this.compression = compression;
    }

    Statistics statistics() {
        return statistics;
    }

    long bytes() {
        return bytes;
    }

    /** If there is one, it comes first, and every data page refers to it. */
    void addDictionary(GrowableBuffer page, int entries) throws IOException {
        add(
                page,
                new PageHeader()
                        .setType(PageType.DICTIONARY_PAGE)
                        .setDictionary_page_header(new DictionaryPageHeader(entries, Encoding.PLAIN)));
        dictionaryBytes = bytes;
    }

    void addData(GrowableBuffer page, int count, int pageRows) throws IOException {
        long start = bytes;
        add(
                page,
                new PageHeader()
                        .setType(PageType.DATA_PAGE)
                        .setData_page_header(new DataPageHeader(count, encoding(), Encoding.RLE, Encoding.RLE)));
        values += count;
        pages.add(new PageLocation(start, (int) (bytes - start), rows));
        rows += pageRows;
    }

    /** Gives the last data page's statistics, for the page index. */
    void describePage(Statistics page, boolean allNull) {
        everyPageBounded &= allNull || page.isSetMin_value();
        bounds.addToNull_pages(allNull);
        bounds.addToNull_counts(page.getNull_count());
        bounds.addToMin_values(ByteBuffer.wrap(page.isSetMin_value() ? page.getMin_value() : new byte[0]));
        bounds.addToMax_values(ByteBuffer.wrap(page.isSetMin_value() ? page.getMax_value() : new byte[0]));
    }

    /** For the chunk at this position of its file. */
    PageIndex index(long position) throws IOException {
        GrowableBuffer encoded = new GrowableBuffer();
        if (everyPageBounded && bounds.getNull_pagesSize() == pages.size()) {
            Util.writeColumnIndex(bounds, encoded);
        }
        return PageIndex.of(encoded.copy(), new OffsetIndex(pages), position);
    }

    /** Writes the pages, which start at this position of their file, and returns what the footer says of them. */
    ColumnMetaData writeTo(OutputStream out, long position) throws IOException {
        for (byte[] piece : pieces) {
            out.write(piece);
        }
        ColumnMetaData metadata = new ColumnMetaData(
                        leaf.element().getType(),
                        new ArrayList<>(List.of(Encoding.RLE, Encoding.PLAIN)),
                        leaf.path(),
                        CompressionCodec.ZSTD,
                        values,
                        uncompressedBytes,
                        bytes,
                        position + dictionaryBytes)
                .setStatistics(statistics);
        if (dictionaryBytes > 0) {
            metadata.setDictionary_page_offset(position).addToEncodings(Encoding.RLE_DICTIONARY);
            metadata.addToEncoding_stats(new PageEncodingStats(PageType.DICTIONARY_PAGE, Encoding.PLAIN, 1));
        }
        metadata.addToEncoding_stats(new PageEncodingStats(PageType.DATA_PAGE, encoding(), pages.size()));
        return metadata;
    }

    private Encoding encoding() {
        return dictionaryBytes > 0 ? Encoding.RLE_DICTIONARY : Encoding.PLAIN;
    }

    private void add(GrowableBuffer page, PageHeader header) throws IOException {
        int size = compression.compress(page.bytes(), 0, page.size());
        byte[] compressed = Arrays.copyOf(compression.takeOutput(), size);
        CRC32 crc = new CRC32();
        crc.update(compressed);
        header.setUncompressed_page_size(page.size())
                .setCompressed_page_size(compressed.length)
                .setCrc((int) crc.getValue());
        GrowableBuffer encoded = new GrowableBuffer();
        Util.writePageHeader(header, encoded);
        pieces.add(encoded.copy());
        pieces.add(compressed);
        bytes += encoded.size() + compressed.length;
        uncompressedBytes += encoded.size() + page.size();
    }
}
