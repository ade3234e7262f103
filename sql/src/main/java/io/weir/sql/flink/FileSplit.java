package io.weir.sql.flink;

import io.weir.sql.table.TableFile;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;

/** A file to read, less the rows that a reader has already given. */
record FileSplit(TableFile file, long rowsDone) implements SourceSplit, Serializable {
    static List<FileSplit> all(Collection<TableFile> files) {
        return files.stream().map(file -> new FileSplit(file, 0)).toList();
    }

    static FileSplit read(DataInput in) throws IOException {
        return new FileSplit(new TableFile(in.readUTF(), in.readLong(), in.readLong()), in.readLong());
    }

    void write(DataOutput out) throws IOException {
        out.writeUTF(file.path());
        out.writeLong(file.rows());
        out.writeLong(file.bytes());
        out.writeLong(rowsDone);
    }

    @Override
    public String splitId() {
        return file.path();
    }
}
