package io.weir.bench;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.weir.job.config.ConfigFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The input of the microbenchmarks, from the working folder's clicks.ndjson and weir.yaml. */
final class SampleTopic {
    static final int MESSAGES = 240_000;
    static final long WRITE_MEMORY_BYTES = 100 << 20;
    static final Path LAKE = Path.of("jmh-lake");

    /** Read once, since JMH makes a new state for each turn. */
    static final SampleTopic CLICKS = new SampleTopic();

    private static final int BATCH_MESSAGES = 3000;

    final List<Batch> batches = new ArrayList<>();
    final Store store = new FolderStore(LAKE);
    final Staging staging = new Staging(store, "clicks", 1);
    final TopicDefinition definition;
    private final TableFiles tables = new TableFiles(() -> WRITE_MEMORY_BYTES);

    private SampleTopic() {
        try {
            definition = ConfigFile.read(Path.of("weir.yaml"), Map.of())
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
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<StagedFile> writeRaw() throws IOException, RequiredViewException {
        return write(definition.withTables(JsonNodeFactory.instance.objectNode()));
    }

    List<StagedFile> writeView() throws IOException, RequiredViewException {
        TopicDefinition all = definition;
        return write(new TopicDefinition(
                all.name(), 1, all.partitions(), all.payloadFormat(), all.key(), false, false, all.tables()));
    }

    private List<StagedFile> write(TopicDefinition outputs) throws IOException, RequiredViewException {
        try (DerivedFiles files = tables.start(outputs, 0, staging)) {
            for (Batch batch : batches) {
                files.write(batch);
            }
            return files.finish(new SegmentRange(0, 0, MESSAGES - 1)).files();
        }
    }

    /** Deletes the files, which must have a row for each message. */
    void discard(List<StagedFile> files) throws IOException {
        long rows = 0;
        for (StagedFile file : files) {
            rows += file.artifact().rows();
            staging.discard(file);
        }
        if (rows != MESSAGES) {
            throw new IllegalStateException("the files have " + rows + " rows of " + MESSAGES);
        }
    }
}
