package io.weir.connector;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Moves a record through Flink in the lake's JSON form. */
public record RecordSerializer<T extends Record>(Class<T> type) implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(T value) {
        return JsonRecords.encode(value);
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
        String what = "Flink's copy of a " + type.getSimpleName();
        CorruptLakeException.checkFormat(what, version, getVersion());
        return JsonRecords.decode(what, bytes, type);
    }
}
