package io.weir.job;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import java.io.IOException;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** Moves a batch between tasks as a short header and one copy of its bytes. No batch is ever in a checkpoint. */
public final class TopicBatchSerializer extends TypeSerializer<TopicBatch> {
    private static final long serialVersionUID = 1L;

    private final @Nullable String embeddedRun;

    /** @param embeddedRun names the run if all its tasks are in one process, so that it may use the {@link LocalBatchExchange} */
    TopicBatchSerializer(@Nullable String embeddedRun) {
        this.embeddedRun = embeddedRun;
    }

    @Override
    public void serialize(TopicBatch value, DataOutputView out) throws IOException {
        out.writeUTF(value.topic());
        out.writeLong(value.epoch());
        out.writeInt(value.definition());
        out.writeLong(value.mark().entries());
        out.writeLong(value.mark().messages());
        out.writeLong(value.mark().bytes());
        out.writeLong(value.mark().timeMicros());
        out.writeInt(value.receipts().length);
        out.write(value.receipts());
        out.writeUTF(Objects.requireNonNullElse(value.order(), ""));
        Batch batch = value.batch();
        OptionalLong handle =
                embeddedRun == null ? OptionalLong.empty() : LocalBatchExchange.OF_THIS_PROCESS.put(embeddedRun, batch);
        out.writeBoolean(handle.isPresent());
        if (handle.isPresent()) {
            out.writeLong(handle.getAsLong());
            return;
        }
        out.writeInt(batch.partition());
        out.writeLong(batch.firstOffset());
        out.writeInt(batch.count());
        out.writeInt(batch.length());
        out.write(batch.bytes(), batch.start(), batch.length());
    }

    @Override
    public TopicBatch deserialize(DataInputView in) throws IOException {
        String topic = in.readUTF();
        long epoch = in.readLong();
        int definition = in.readInt();
        LogMark mark = new LogMark(in.readLong(), in.readLong(), in.readLong(), in.readLong());
        byte[] receipts = readSized(in);
        String order = in.readUTF();
        Batch batch = in.readBoolean() ? LocalBatchExchange.OF_THIS_PROCESS.take(in.readLong()) : readBatch(in);
        return new TopicBatch(topic, epoch, definition, mark, receipts, batch, order.isEmpty() ? null : order);
    }

    private static Batch readBatch(DataInputView in) throws IOException {
        int partition = in.readInt();
        long firstOffset = in.readLong();
        int count = in.readInt();
        byte[] frames = readSized(in);
        return new Batch(partition, firstOffset, count, frames, 0, frames.length);
    }

    private static byte[] readSized(DataInputView in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    @Override
    public TopicBatch deserialize(TopicBatch reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public TopicBatch copy(TopicBatch value) {
        return value;
    }

    @Override
    public TopicBatch copy(TopicBatch value, TopicBatch reuse) {
        return value;
    }

    @Override
    public boolean isImmutableType() {
        return true;
    }

    @Override
    public TopicBatch createInstance() {
        return new TopicBatch("", 0, 0, LogMark.START, new byte[0], new Batch(0, 0, 0, new byte[0], 0, 0));
    }

    @Override
    public TypeSerializer<TopicBatch> duplicate() {
        return this;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicBatchSerializer alike && Objects.equals(embeddedRun, alike.embeddedRun);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(embeddedRun);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public TypeSerializerSnapshot<TopicBatch> snapshotConfiguration() {
        return new Snapshot();
    }

    /** Flink asks every serializer for one. */
    public static final class Snapshot extends SimpleTypeSerializerSnapshot<TopicBatch> {
        public Snapshot() {
            super(() -> new TopicBatchSerializer(null));
        }
    }
}
