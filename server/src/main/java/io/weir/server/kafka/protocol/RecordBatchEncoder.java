package io.weir.server.kafka.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.message.ReservedHeaders;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecord;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** Writes messages as one batch for a consumer. Blanks leave gaps in it, as compaction does in Kafka's. */
public final class RecordBatchEncoder {
    private static final Header[] NO_HEADERS = {};

    private RecordBatchEncoder() {}

    /** @param batches consecutive, and at least one */
    public static ByteBuffer encode(List<Batch> batches) {
        long baseOffset = batches.get(0).firstOffset();
        // A record nearly always takes less than its frame, whose sizes all have four bytes.
        ByteBuffer out = ByteBuffer.allocate(DefaultRecordBatch.RECORD_BATCH_OVERHEAD
                + batches.stream().mapToInt(Batch::length).sum());
        out.position(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
        long baseTimestamp = RecordBatch.NO_TIMESTAMP;
        long maxTimestamp = RecordBatch.NO_TIMESTAMP;
        int count = 0;
        for (Batch batch : batches) {
            for (Frames message = batch.frames(); message.nextKept(); count++) {
                long produced = message.producedAtMillis();
                long timestamp = produced == ReservedHeaders.ABSENT ? message.timestampMillis() : produced;
                boolean bare =
                        message.headersLength() == 0 || (produced != ReservedHeaders.ABSENT && message.hasOneHeader());
                Header[] headers = bare ? NO_HEADERS : HeaderList.of(message).toArray(Header[]::new);
                baseTimestamp = count == 0 ? timestamp : baseTimestamp;
                maxTimestamp = Math.max(maxTimestamp, timestamp);
                out = write(message, headers, (int) (message.offset() - baseOffset), timestamp - baseTimestamp, out);
            }
        }
        out.flip();
        DefaultRecordBatch.writeHeader(
                out.duplicate(),
                baseOffset,
                (int) (batches.get(batches.size() - 1).nextOffset() - 1 - baseOffset),
                out.limit(),
                RecordBatch.MAGIC_VALUE_V2,
                CompressionType.NONE,
                TimestampType.CREATE_TIME,
                baseTimestamp,
                maxTimestamp,
                RecordBatch.NO_PRODUCER_ID,
                RecordBatch.NO_PRODUCER_EPOCH,
                RecordBatch.NO_SEQUENCE,
                false,
                false,
                false,
                RecordBatch.NO_PARTITION_LEADER_EPOCH,
                count);
        return out;
    }

    /** Returns the buffer, or a larger one. */
    private static ByteBuffer write(
            Frames message, Header[] headers, int offsetDelta, long timestampDelta, ByteBuffer buffer) {
        int valueLength = message.isTombstone() ? -1 : message.payloadLength();
        int size =
                DefaultRecord.sizeOfBodyInBytes(offsetDelta, timestampDelta, message.keyLength(), valueLength, headers);
        int needed = ByteUtils.sizeOfVarint(size) + size;
        ByteBuffer out = needed <= buffer.remaining()
                ? buffer
                : ByteBuffer.allocate(2 * buffer.capacity() + needed).put(buffer.flip());
        ByteUtils.writeVarint(size, out);
        out.put((byte) 0);
        ByteUtils.writeVarlong(timestampDelta, out);
        ByteUtils.writeVarint(offsetDelta, out);
        writeBytes(message.bytes(), message.keyStart(), message.keyLength(), out);
        writeBytes(message.bytes(), message.payloadStart(), valueLength, out);
        ByteUtils.writeVarint(headers.length, out);
        for (Header header : headers) {
            byte[] name = header.key().getBytes(UTF_8);
            byte[] value = header.value();
            writeBytes(name, 0, name.length, out);
            writeBytes(value == null ? name : value, 0, value == null ? -1 : value.length, out);
        }
        return out;
    }

    private static void writeBytes(byte[] bytes, int start, int length, ByteBuffer out) {
        ByteUtils.writeVarint(length, out);
        out.put(bytes, start, Math.max(0, length));
    }
}
