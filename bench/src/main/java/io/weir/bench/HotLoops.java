package io.weir.bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.github.luben.zstd.Zstd;
import io.weir.job.config.ConfigFile;
import io.weir.lake.Limits;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.PublishValidator;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Each loop that touches every message, beside two libraries on the same events. Microseconds for a message are seconds
 * for a million. Run it in a folder that has clicks.ndjson and weir.yaml.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(HotLoops.MESSAGES)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(value = 1, jvmArgsAppend = "-Xmx1g")
@SuppressWarnings("NullAway.Init")
public class HotLoops {
    static final int MESSAGES = 240_000;
    private static final int BATCH_MESSAGES = 3000;

    private final List<Batch> batches = new ArrayList<>();
    private final Staging staging = new Staging(new FolderStore(Path.of("jmh-lake")), "clicks", 1);
    private final TableFiles tables = new TableFiles(100 << 20);
    private TopicDefinition topic;

    @Setup
    public void read() throws IOException {
        topic = ConfigFile.read(Path.of("weir.yaml"), Map.of())
                .config()
                .topics()
                .get(0);
        Events events = new Events(Path.of("clicks.ndjson"), MESSAGES);
        for (int first = 0; first < MESSAGES; first += BATCH_MESSAGES) {
            BatchBuilder batch = new BatchBuilder(0, 0);
            for (int sequence = first; sequence < first + BATCH_MESSAGES; sequence++) {
                batch.add(events.key(sequence), Map.of(), events.payload(sequence));
            }
            batches.add(batch.build(first, first));
        }
    }

    @Benchmark
    public void checkOnPublish(Blackhole keys) {
        PublishValidator validator = PublishValidator.of(topic, null, Limits.DEFAULTS.jsonDepth());
        MessageSlices message = new MessageSlices();
        for (Batch batch : batches) {
            for (Frames frames = batch.frames(); frames.next(); ) {
                message.clear();
                message.setPayload(frames.bytes(), frames.payloadStart(), frames.payloadLength());
                keys.consume(validator.check(message));
                keys.consume(message.partitionOfKey(topic.partitions()));
            }
        }
    }

    @Benchmark
    public void jacksonTokens(Blackhole tokens) throws IOException {
        JsonFactory factory = new JsonFactory();
        for (Batch batch : batches) {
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
        try (SegmentWriter writer = new SegmentWriter(staging.create(), new BlockCompressor(), 0, 0)) {
            for (Batch batch : batches) {
                writer.write(batch);
            }
            staging.discard(writer.finish());
        }
    }

    @Benchmark
    public void zstdLevel1(Blackhole sizes) {
        byte[] target = new byte[2 << 20];
        for (Batch batch : batches) {
            sizes.consume(Zstd.compressByteArray(target, 0, target.length, batch.bytes(), 0, batch.length(), 1));
        }
    }

    @Benchmark
    public void rawParquet() throws IOException, RequiredViewException {
        write(topic.withTables(JsonNodeFactory.instance.objectNode()));
    }

    @Benchmark
    public void view() throws IOException, RequiredViewException {
        write(new TopicDefinition(
                topic.name(), 1, topic.partitions(), topic.payloadFormat(), topic.key(), false, false, topic.tables()));
    }

    private void write(TopicDefinition definition) throws IOException, RequiredViewException {
        try (DerivedFiles files = tables.start(definition, 0, staging)) {
            for (Batch batch : batches) {
                files.write(batch);
            }
            long rows = 0;
            for (StagedFile file :
                    files.finish(new SegmentRange(0, 0, MESSAGES - 1)).files()) {
                rows += file.artifact().rows();
                staging.discard(file);
            }
            if (rows != MESSAGES) {
                throw new IllegalStateException("the files have " + rows + " rows of " + MESSAGES);
            }
        }
    }
}
