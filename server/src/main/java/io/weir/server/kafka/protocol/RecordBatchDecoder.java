package io.weir.server.kafka.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.error.FailureText;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.message.ReservedHeaders;
import io.weir.sources.publish.RequestRunner;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.ByteUtils;

/**
 * Reads a producer's batch as messages. Whatever is wrong with it is an {@link ApiException}.
 *
 * <p>Kafka's classes check the batch and decompress it. The records are read here, because those classes make an object
 * for every header that a record declares, before anyone can count them.
 */
public final class RecordBatchDecoder {
    static final int MAX_HEADERS = 10_000;

    /** A record has at least a byte for each of its fields. */
    private static final int MIN_RECORD_BYTES = 7;

    private static final byte[] NO_HEADERS = {};

    private final DefaultRecordBatch batch;
    private final int count;
    private final long baseTimestamp;
    private final ByteBuffer records;
    private final List<Header> headers = new ArrayList<>();
    private int read;
    private long timestamp;
    private boolean nullValue;
    private byte[] stampOnly = NO_HEADERS;
    private long stampOnlyMillis;

    /** @param room hears how large the records are after decompression, as they grow, and throws to refuse that */
    public RecordBatchDecoder(byte[] bytes, IntConsumer room) {
        batch = open(bytes);
        count = batch.countOrNull();
        baseTimestamp = batch.baseTimestamp();
        ByteBuffer body = ByteBuffer.wrap(bytes).position(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
        records = batch.compressionType() == CompressionType.NONE ? body : decompress(body, room);
        room.accept(records.remaining());
        if (count > records.remaining() / MIN_RECORD_BYTES) {
            throw new InvalidRecordException(
                    "the batch declares " + count + " records in " + records.remaining() + " bytes");
        }
    }

    /** The first batch, unchecked, if it is whole and of today's format. */
    public static Optional<DefaultRecordBatch> peek(ByteBuffer bytes) {
        try {
            return MemoryRecords.readableRecords(bytes).firstBatch() instanceof DefaultRecordBatch batch
                            && batch.sizeInBytes() >= DefaultRecordBatch.RECORD_BATCH_OVERHEAD
                    ? Optional.of(batch)
                    : Optional.empty();
        } catch (CorruptRecordException | IllegalArgumentException noBatch) {
            return Optional.empty();
        }
    }

    private static DefaultRecordBatch open(byte[] bytes) {
        DefaultRecordBatch batch = peek(ByteBuffer.wrap(bytes))
                .filter(first -> first.sizeInBytes() == bytes.length)
                .orElseThrow(() ->
                        new InvalidRecordException("a partition's records must be exactly one batch, of format 2"));
        batch.ensureValid();
        if (batch.isTransactional() || batch.isControlBatch()) {
            throw new InvalidRecordException("Weir does not support transactions, and the batch is part of one");
        }
        int count = batch.countOrNull();
        if (count < 1 || batch.lastOffset() - batch.baseOffset() + 1 != count) {
            throw new InvalidRecordException("the batch declares " + count + " records, and offsets for "
                    + (batch.lastOffset() - batch.baseOffset() + 1));
        }
        if (batch.hasProducerId() && (batch.baseSequence() < 0 || batch.producerEpoch() < 0)) {
            throw new InvalidRecordException("the batch has a producer id, and no sequence number or epoch");
        }
        try {
            batch.compressionType();
        } catch (IllegalArgumentException e) {
            throw new UnsupportedCompressionTypeException(FailureText.of(e));
        }
        return batch;
    }

    private ByteBuffer decompress(ByteBuffer body, IntConsumer room) {
        try {
            return new Decompressor(room).decompress(batch, body);
        } catch (ApiException | RequestRunner.OutgrownException noRoom) {
            throw noRoom;
        } catch (IOException | RuntimeException e) {
            throw new InvalidRecordException(
                    "the batch is not valid " + batch.compressionType() + ": " + FailureText.of(e));
        }
    }

    public DefaultRecordBatch batch() {
        return batch;
    }

    public int count() {
        return count;
    }

    /** Of the records that are not yet read. */
    public int remainingBytes() {
        return records.remaining();
    }

    /** Points the message at the next record's key and value, if there is one, and gives it no headers. */
    public boolean next(MessageSlices message) {
        if (read == count) {
            if (records.hasRemaining()) {
                throw new InvalidRecordException(
                        "the batch has " + records.remaining() + " bytes after its last record");
            }
            return false;
        }
        try {
            readRecord(message);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            throw new InvalidRecordException("record " + read + " of the batch is malformed");
        }
        read++;
        return true;
    }

    private void readRecord(MessageSlices message) {
        int size = ByteUtils.readVarint(records);
        int start = records.position();
        records.get();
        timestamp = baseTimestamp + ByteUtils.readVarlong(records);
        ByteUtils.readVarint(records);
        int keyLength = skipBytes();
        message.setKey(records.array(), records.position() - Math.max(0, keyLength), keyLength);
        int valueLength = skipBytes();
        nullValue = valueLength < 0;
        message.setPayload(records.array(), records.position() - Math.max(0, valueLength), Math.max(0, valueLength));
        message.setHeaders(NO_HEADERS);
        int headerCount = ByteUtils.readVarint(records);
        if (headerCount > MAX_HEADERS) {
            throw new InvalidRecordException(
                    "record " + read + " of the batch has more than " + MAX_HEADERS + " headers");
        }
        headers.clear();
        while (headers.size() < headerCount) {
            headers.add(readHeader());
        }
        if (headerCount < 0 || records.position() - start != size) {
            throw new IllegalArgumentException();
        }
        if (timestamp < RecordBatch.NO_TIMESTAMP) {
            throw new InvalidTimestampException("record " + read + " of the batch has the timestamp " + timestamp);
        }
    }

    private Header readHeader() {
        int nameLength = skipBytes();
        if (nameLength < 0) {
            throw new IllegalArgumentException();
        }
        String name = new String(records.array(), records.position() - nameLength, nameLength, UTF_8);
        int length = skipBytes();
        int end = records.position();
        return new RecordHeader(name, length < 0 ? null : Arrays.copyOfRange(records.array(), end - length, end));
    }

    /** Passes over a field of bytes, and returns its size, or -1 if it is null. */
    private int skipBytes() {
        int length = Math.max(-1, ByteUtils.readVarint(records));
        records.position(records.position() + Math.max(0, length));
        return length;
    }

    /** The headers of the message for the last record, with the {@link ReservedHeaders}. */
    public byte[] messageHeaders() {
        boolean usual = headers.isEmpty() && !nullValue;
        if (usual && stampOnly.length > 0 && stampOnlyMillis == timestamp) {
            return stampOnly;
        }
        Map<String, String> all = HeaderList.toMessage(headers);
        all.put(ReservedHeaders.TIMESTAMP, Long.toString(timestamp));
        if (nullValue) {
            all.put(ReservedHeaders.NULL_VALUE, "true");
        }
        byte[] encoded = Headers.encode(all);
        if (usual) {
            stampOnly = encoded;
            stampOnlyMillis = timestamp;
        }
        return encoded;
    }
}
