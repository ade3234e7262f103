package io.weir.server.kafka.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.MessageSlices;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Records;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;

class RecordBatchTest {
    private static final int MAX_BYTES = 1 << 20;
    private static final List<String> NAMES = List.of(
            "", "a", "b", "é,=!%", "a b+", "weir-timestamp", "weir-null", "weir-headers", "weir-blank", "😀", "\uff5e");

    private static byte[] bytes(Random random) {
        byte[] bytes = new byte[random.nextInt(random.nextInt(10) == 0 ? 40_000 : 5)];
        if (random.nextBoolean()) {
            random.nextBytes(bytes);
        }
        return random.nextInt(5) == 0 ? null : bytes;
    }

    private static SimpleRecord[] records(Random random) {
        return Stream.generate(() -> new SimpleRecord(
                        List.of(-1L, 0L, 1_700_000_000_000L + random.nextInt(3), Long.MAX_VALUE)
                                .get(random.nextInt(4)),
                        bytes(random),
                        bytes(random),
                        Stream.generate(() -> new RecordHeader(NAMES.get(random.nextInt(NAMES.size())), bytes(random)))
                                .limit(random.nextInt(4))
                                .toArray(Header[]::new)))
                .limit(1 + random.nextInt(6))
                .toArray(SimpleRecord[]::new);
    }

    private static byte[] batch(CompressionType codec, SimpleRecord... records) {
        return Utils.toArray(MemoryRecords.withRecords(Compression.of(codec).build(), records)
                .buffer());
    }

    private static Batch decode(byte[] batch) {
        RecordBatchDecoder decoder = new RecordBatchDecoder(batch, size -> {
            if (size > MAX_BYTES) {
                throw new RecordTooLargeException();
            }
        });
        BatchBuilder builder = new BatchBuilder(0, 0);
        for (MessageSlices message = new MessageSlices(); decoder.next(message); ) {
            message.setHeaders(decoder.messageHeaders());
            builder.add(message);
        }
        return builder.build(100, 1);
    }

    private static MemoryRecords encode(Batch batch) {
        MemoryRecords records = MemoryRecords.readableRecords(RecordBatchEncoder.encode(List.of(batch)));
        records.firstBatch().ensureValid();
        return records;
    }

    private static byte[] withSoundFrame(byte[] batch) {
        int checked = DefaultRecordBatch.CRC_OFFSET + Integer.BYTES;
        return ByteBuffer.wrap(batch)
                .putInt(Records.SIZE_OFFSET, batch.length - Records.LOG_OVERHEAD)
                .putInt(DefaultRecordBatch.CRC_OFFSET, Crc32c.of(batch, checked, batch.length - checked))
                .array();
    }

    @Test
    void whatKafkasLibraryWritesItReadsBack() {
        for (int seed = 0; seed < 1000; seed++) {
            SimpleRecord[] sent = records(new Random(seed));
            Batch stored = decode(batch(CompressionType.values()[seed % 5], sent));

            assertThat(stored.blanks()).isZero();
            assertThat(encode(stored).records())
                    .as("seed %d", seed)
                    .map(SimpleRecord::new)
                    .containsExactly(sent);
        }
    }

    @Test
    void blanksLeaveGapsAndStillMoveTheConsumerOn() {
        Batch stored = decode(batch(
                CompressionType.NONE,
                new SimpleRecord(new byte[1]),
                new SimpleRecord(new byte[2]),
                new SimpleRecord(new byte[3])));

        assertThat(encode(Blank.erase(stored, offset -> offset != 101)).records())
                .map(record -> record.offset())
                .containsExactly(101L);
        MemoryRecords none = encode(Blank.erase(stored, offset -> true));
        assertThat(none.records()).isEmpty();
        assertThat(none.firstBatch().nextOffset()).isEqualTo(103);
    }

    @Test
    void aDamagedBatchIsRefusedOrGivesRecordsThatCanBeFetched() {
        int refused = 0;
        for (int seed = 0; seed < 20_000; seed++) {
            Random random = new Random(seed);
            byte[] batch = batch(
                    CompressionType.values()[random.nextInt(3) == 0 ? seed % 5 : 0], records(new Random(seed % 50)));
            batch = random.nextInt(8) == 0 ? Arrays.copyOf(batch, 21 + random.nextInt(batch.length)) : batch;
            for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                int at = random.nextInt(random.nextBoolean() ? batch.length : Math.min(batch.length, 100));
                Arrays.fill(batch, at, Math.min(batch.length, at + 1 + random.nextInt(4)), (byte)
                        List.of(0, 0x7f, 0xff, random.nextInt())
                                .get(random.nextInt(4))
                                .intValue());
            }
            Batch stored;
            try {
                stored = decode(withSoundFrame(batch));
            } catch (ApiException expected) {
                refused++;
                continue;
            }
            assertThat(encode(stored).records()).as("seed %d", seed).hasSize(stored.count());
        }
        assertThat(refused).isBetween(2000, 18_000);
    }

    @Test
    void aDeclaredSizeIsNotBelieved() {
        byte[] header = Arrays.copyOf(
                batch(CompressionType.SNAPPY, new SimpleRecord(new byte[1])), DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
        byte[] twoGigabytes = ByteBuffer.allocate(header.length + 5)
                .put(header)
                .put(new byte[] {-1, -1, -1, -1, 7})
                .array();
        Header[] many =
                Collections.nCopies(10_001, new RecordHeader("", new byte[0])).toArray(Header[]::new);

        assertThatThrownBy(() -> decode(withSoundFrame(twoGigabytes))).hasMessageContaining("declares 2147483647");
        assertThatThrownBy(() -> decode(batch(CompressionType.NONE, new SimpleRecord(0, new byte[0], null, many))))
                .hasMessageContaining("more than 10000 headers");
        for (CompressionType codec : CompressionType.values()) {
            assertThatThrownBy(() -> decode(batch(codec, new SimpleRecord(new byte[2 * MAX_BYTES]))))
                    .isInstanceOf(RecordTooLargeException.class);
        }
    }
}
