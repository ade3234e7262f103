package io.weir.views.parquet;

import io.weir.lake.segment.Decompression;
import io.weir.lake.store.RangeReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.io.ParquetDecodingException;
import org.jspecify.annotations.Nullable;

/** Gives back the pages of a {@link ColumnChunk}, and decompresses one at a time. */
final class ChunkPages implements PageReader {
    private final ColumnMetaData metadata;
    private final byte[] bytes;
    private final ByteArrayInputStream in;
    private final @Nullable DictionaryPage dictionary;

    ChunkPages(RangeReader store, String path, ColumnMetaData metadata) throws IOException {
        this.metadata = metadata;
        boolean hasDictionary = metadata.isSetDictionary_page_offset();
        this.bytes = store.read(
                path,
                hasDictionary ? metadata.getDictionary_page_offset() : metadata.getData_page_offset(),
                Math.toIntExact(metadata.getTotal_compressed_size()));
        this.in = new ByteArrayInputStream(bytes);
        if (hasDictionary) {
            PageHeader header = header();
            dictionary = new DictionaryPage(
                    body(header), header.getDictionary_page_header().getNum_values(), Encoding.PLAIN);
        } else {
            dictionary = null;
        }
    }

    @Override
    public @Nullable DictionaryPage readDictionaryPage() {
        return dictionary;
    }

    @Override
    public long getTotalValueCount() {
        return metadata.getNum_values();
    }

    @Override
    public @Nullable DataPage readPage() {
        if (in.available() == 0) {
            return null;
        }
        PageHeader header = header();
        DataPageHeader data = header.getData_page_header();
        return new DataPageV1(
                body(header),
                data.getNum_values(),
                header.getUncompressed_page_size(),
                null,
                Encoding.RLE,
                Encoding.RLE,
                Encoding.valueOf(data.getEncoding().name()));
    }

    private PageHeader header() {
        try {
            return Util.readPageHeader(in);
        } catch (IOException e) {
            throw new ParquetDecodingException("a page's header cannot be read", e);
        }
    }

    private BytesInput body(PageHeader header) {
        int start = bytes.length - in.available();
        int length = (int) in.skip(header.getCompressed_page_size());
        CRC32 crc = new CRC32();
        crc.update(bytes, start, length);
        if ((int) crc.getValue() != header.getCrc()) {
            throw new ParquetDecodingException("a page does not match its checksum");
        }
        return BytesInput.from(Decompression.open(bytes, start, length, header.getUncompressed_page_size()));
    }
}
