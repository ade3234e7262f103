package io.weir.bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.github.luben.zstd.Zstd;
import io.weir.lake.Limits;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentWriter;
import io.weir.views.PublishValidator;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Each loop that touches every message, beside two libraries on the same events. Microseconds for a message are seconds
 * for a million.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(SampleTopic.MESSAGES)
public class HotLoops {
    private final SampleTopic topic = SampleTopic.CLICKS;

    @Benchmark
    public void checkOnPublish(Blackhole keys) {
        PublishValidator validator = PublishValidator.of(topic.definition, null, Limits.DEFAULTS.jsonDepth());
        MessageSlices message = new MessageSlices();
        for (Batch batch : topic.batches) {
            for (Frames frames = batch.frames(); frames.next(); ) {
                message.clear();
                message.setPayload(frames.bytes(), frames.payloadStart(), frames.payloadLength());
                keys.consume(validator.check(message));
                keys.consume(message.partitionOfKey(topic.definition.partitions()));
            }
        }
    }

    @Benchmark
    public void jacksonTokens(Blackhole tokens) throws IOException {
        JsonFactory factory = new JsonFactory();
        for (Batch batch : topic.batches) {
            for (Frames frames = batch.frames(); frames.next(); ) {
                try (JsonParser parser =
                        factory.createParser(frames.bytes(), frames.payloadStart(), frames.payloadLength())) {
                    while (parser.nextToken() != null) {
                        tokens.consume(parser.currentTokenId());
                    }
                }
            }
        }
    }

    @Benchmark
    public void segment() throws IOException {
        try (SegmentWriter writer =
                new SegmentWriter(topic.staging.create(), new BlockCompressor(() -> 32 << 20), 0, 0)) {
            for (Batch batch : topic.batches) {
                writer.write(batch);
            }
            topic.staging.discard(writer.finish());
        }
    }

    @Benchmark
    public void zstdLevel1(Blackhole sizes) {
        byte[] target = new byte[2 << 20];
        for (Batch batch : topic.batches) {
            sizes.consume(Zstd.compressByteArray(target, 0, target.length, batch.bytes(), 0, batch.length(), 1));
        }
    }

    @Benchmark
    public void rawParquet() throws IOException, RequiredViewException {
        topic.discard(topic.writeRaw());
    }

    @Benchmark
    public void view() throws IOException, RequiredViewException {
        topic.discard(topic.writeView());
    }
}
