package io.weir.lake.segment;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.ReservedHeaders;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SegmentTest {
    private final Store store = new MemoryStore(false);

    private static byte[] payload(long offset, int bytes) {
        byte[] payload = new byte[bytes];
        new Random(offset).nextBytes(payload);
        return payload;
    }

    private String write(int messages, int payloadBytes) throws IOException {
        BlockCompressor compressor = new BlockCompressor(() -> 32 << 20);
        try (SegmentWriter writer = new SegmentWriter(new Staging(store, "t", 1).create(), compressor, 3, 100)) {
            for (long offset = 100; offset < 100 + messages; offset++) {
                byte[] key = offset % 2 == 0 ? null : new byte[0];
                writer.write(new BatchBuilder(3, 0)
                        .add(key, Map.of("é", "ü"), payload(offset, payloadBytes))
                        .build(offset, offset * 10));
            }
            return writer.finish().stagedPath();
        }
    }

    @Test
    void theBlocksThatReachATimestampAreKnownAlsoAfterAMerge() throws IOException {
        Staging staging = new Staging(store, "t", 1);
        String path;
        try (SegmentWriter writer = new SegmentWriter(staging.create(), new BlockCompressor(() -> 32 << 20), 0, 0)) {
            List<String> produced = List.of("500", "none", "900", "100", "none");
            for (int offset = 0; offset < produced.size(); offset++) {
                writer.write(new BatchBuilder(0, 0)
                        .add(null, Map.of(ReservedHeaders.TIMESTAMP, produced.get(offset)), new byte[600_000])
                        .build(offset, 300_000));
            }
            path = writer.finish().stagedPath();
        }
        try (SegmentMergeWriter merge = new SegmentMergeWriter(new SegmentRange(0, 0, 4), staging)) {
            merge.append(store, path, store.size(path).orElseThrow());
            for (String each : List.of(path, merge.finish().stagedPath())) {
                SegmentReader reader = new SegmentReader(store, each);
                assertThat(reader.blocksReaching(300))
                        .map(SegmentRange::firstOffset)
                        .containsExactly(0L, 1L, 2L, 4L);
                assertThat(reader.blocksReaching(501))
                        .map(SegmentRange::firstOffset)
                        .containsExactly(2L, 4L);
            }
        }
    }

    @Test
    void aReaderSeeksToTheBlockOfAnOffset() throws IOException {
        SegmentReader reader = new SegmentReader(store, write(40, 100_000));
        assertThat(reader.blockCount()).isEqualTo(4);

        for (long offset : List.of(100L, 109L, 110L, 139L)) {
            Frames frames = reader.read(reader.blockOf(offset)).frames();
            while (frames.next() && frames.offset() < offset) {
                assertThat(frames.ingestedAtMicros()).isEqualTo(frames.offset() * 10);
            }
            assertThat(frames.offset()).isEqualTo(offset);
            assertThat(frames.copyKey()).isEqualTo(offset % 2 == 0 ? null : new byte[0]);
            assertThat(frames.copyHeaders()).isEqualTo(Map.of("é", "ü"));
            assertThat(frames.copyPayload()).isEqualTo(payload(offset, 100_000));
        }
    }

    @Test
    void aFlippedBitIsReportedOrChangesNoMessage() throws IOException {
        String path = write(3, 20);
        byte[] intact = store.read(path).orElseThrow();
        byte[] messages = new SegmentReader(store, path).read(0).bytes();
        int reported = 0;
        for (int at = 0; at < intact.length; at++) {
            byte[] damaged = intact.clone();
            damaged[at] ^= 1;
            store.put(path, damaged);
            try {
                assertThat(new SegmentReader(store, path).read(0).bytes()).isEqualTo(messages);
            } catch (CorruptLakeException e) {
                reported++;
            }
        }
        // All but the header of the skippable frame, and a few spare bits of zstd's.
        assertThat(reported).isGreaterThan(intact.length - 16);
    }
}
