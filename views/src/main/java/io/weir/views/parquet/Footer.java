package io.weir.views.parquet;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.RangeReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;

/** Reads the footer of a Parquet file, mostly with one request. */
public final class Footer {
    private static final int FIRST_READ_BYTES = 32 << 10;
    private static final int TRAILER_BYTES = Integer.BYTES + ParquetFile.MAGIC.length;

    private Footer() {}

    /** The footer as it would be if the file had only these of its row groups. */
    public static FileMetaData with(FileMetaData footer, List<RowGroup> groups) {
        return new FileMetaData(
                footer.getVersion(),
                footer.getSchema(),
                groups.stream().mapToLong(RowGroup::getNum_rows).sum(),
                groups);
    }

    /** {@code fileBytes} is the size that the manifest gives. */
    public static FileMetaData read(RangeReader store, String path, long fileBytes) throws IOException {
        int tailBytes = (int) Math.min(fileBytes, FIRST_READ_BYTES);
        byte[] tail = store.read(path, fileBytes - tailBytes, tailBytes);
        int trailer = tailBytes - TRAILER_BYTES;
        int length = trailer < 0
                ? -1
                : ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt(trailer);
        if (length < 0
                || length > fileBytes - TRAILER_BYTES
                || !Arrays.equals(Arrays.copyOfRange(tail, trailer + Integer.BYTES, tailBytes), ParquetFile.MAGIC)) {
            throw new CorruptLakeException(path, "does not end as a Parquet file does");
        }
        InputStream footer = length <= trailer
                ? new ByteArrayInputStream(tail, trailer - length, length)
                : new ByteArrayInputStream(store.read(path, fileBytes - TRAILER_BYTES - length, length));
        try {
            return Util.readFileMetaData(footer);
        } catch (IOException e) {
            throw new CorruptLakeException(path, "has a damaged footer");
        }
    }
}
