package io.weir.sql.flink;

import io.weir.lake.chain.JsonRecords;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Stores a part of a query's state in Flink's checkpoints. */
record StateSerializer<T>(Writer<T> writer, Reader<T> reader) implements SimpleVersionedSerializer<T> {
    private static final int VERSION = 3;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(T state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        writer.write(state, out);
        return out.getCopyOfBuffer();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        if (version < 1 || version > VERSION) {
            throw new IOException(
                    "the query's state has version " + version + ", and this Weir reads only 1 to " + VERSION);
        }
        return reader.read(version, new DataInputDeserializer(bytes));
    }

    static void writeRecord(Record record, DataOutput out) throws IOException {
        byte[] json = JsonRecords.encode(record);
        out.writeInt(json.length);
        out.write(json);
    }

    static <R extends Record> R readRecord(DataInput in, Class<R> type) throws IOException {
        byte[] json = new byte[in.readInt()];
        in.readFully(json);
        return JsonRecords.decode("the query's state", json, type);
    }

    interface Writer<T> {
        void write(T state, DataOutput out) throws IOException;
    }

    interface Reader<T> {
        T read(int version, DataInput in) throws IOException;
    }
}
