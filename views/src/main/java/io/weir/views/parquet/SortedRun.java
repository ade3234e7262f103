package io.weir.views.parquet;

import static java.util.Objects.requireNonNull;

import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.apache.parquet.format.FileMetaData;
import org.jspecify.annotations.Nullable;

/** Sorted rows that wait on local disk. The file has no name, so not even a kill leaves it behind. */
final class SortedRun implements Closeable {
    /** Small, as a merge holds one row group of each run. */
    private static final int GROUP_HEAP_BYTES = 512 << 10;

    private final List<Field> columns;
    private final FileChannel channel;
    private @Nullable FileMetaData footer;
    private long groupBytes;

    SortedRun(List<Field> columns) throws IOException {
        this.columns = columns;
        this.channel = FileChannel.open(
                Files.createTempFile("weir-sort", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    /** Call once, with at least one row. */
    void write(RowReader source, ColumnEncoder encoder) throws IOException {
        ParquetSchema schema = ParquetSchema.of(columns);
        ParquetFile file = new ParquetFile(schema, Channels.newOutputStream(channel));
        RowVector group = new RowVector(columns);
        for (boolean more = true; more; ) {
            RowVector rows = source.next();
            more = rows.size() > 0;
            group.addRange(rows, 0, rows.size());
            if (group.size() > 0 && (!more || group.heapBytes() >= GROUP_HEAP_BYTES)) {
                groupBytes = Math.max(groupBytes, group.heapBytes());
                file.addRowGroup(encoder.encode(schema.leaves(), group, false), group.size(), false);
                group = new RowVector(columns);
            }
        }
        footer = file.finish();
    }

    /** About what a reader of it holds. */
    long readerBytes() {
        return 2 * groupBytes;
    }

    RowReader read() {
        return new ParquetReader(this::read, "a sorted run", requireNonNull(footer), columns);
    }

    private byte[] read(String name, long position, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            if (channel.read(bytes, position + bytes.position()) < 0) {
                throw new IOException(name + " was cut short");
            }
        }
        return bytes.array();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
