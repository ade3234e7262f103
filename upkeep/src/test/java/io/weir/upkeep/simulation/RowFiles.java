package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.RowRemover;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.RangeReader;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.repair.TableFormat;
import io.weir.views.Tables;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stands in for Parquet: a file for each segment, with a message's offset and payload on each line. */
final class RowFiles implements DerivedFiles {
    static final String VIEW = "v";

    /** For a repair. A definition with no raw Parquet stands for the view. */
    static final TableFormat FORMAT = new TableFormat() {
        @Override
        public List<TopicDefinition> definitionsOf(KeptFile file, List<TopicDefinition> latestFirst) {
            return List.of(Tables.withOnly(latestFirst.get(0), file.view(), 1));
        }

        @Override
        public long rows(Store store, String path, long bytes) throws IOException {
            return lines(store, path, bytes).count();
        }

        @Override
        public BatchReader open(Store store, String path, long bytes, SegmentRange range) throws IOException {
            return new ArrayDeque<>(lines(store, path, bytes)
                    .filter(line -> place(line).overlaps(range))
                    .map(line -> line.split("\t"))
                    .map(row -> new BatchBuilder(range.partition(), 0)
                            .add(null, Map.of(), row[1].getBytes(UTF_8))
                            .build(Long.parseLong(row[0]), 0))
                    .toList())::poll;
        }

        @Override
        public MergeWriter merge(TopicDefinition definition, KeptFile like, boolean mustSort, Staging staging)
                throws IOException {
            StagedOutput out = staging.create();
            return new MergeWriter() {
                private long rows;

                @Override
                public long append(RangeReader source, String path, long bytes) throws IOException {
                    long count = lines(source, path, bytes).count();
                    out.write(source.read(path, 0, (int) bytes));
                    rows += count;
                    return count;
                }

                @Override
                public StagedFile finish() throws IOException {
                    return out.finish(like.kind(), like.view(), like.version(), MergeWriter.newPath(like), rows);
                }

                @Override
                public void close() throws IOException {
                    out.close();
                }
            };
        }

        @Override
        public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) throws IOException {
            return new RowFiles(definition, partition, staging);
        }
    };

    static final RowRemover REMOVER = new RowRemover() {
        @Override
        public long count(Store store, String topic, KeptFile file, RowSelection rows) throws IOException {
            return file.rows() - others(store, file, rows).size();
        }

        @Override
        public StagedFile without(
                Store store, TopicDefinition definition, KeptFile file, RowSelection rows, Staging staging)
                throws IOException {
            List<String> lines = others(store, file, rows);
            try (StagedOutput out = staging.create()) {
                out.write(lines.stream()
                        .map(line -> line + "\n")
                        .collect(Collectors.joining())
                        .getBytes(UTF_8));
                return out.finish(file.kind(), file.view(), file.version(), file.path(), lines.size());
            }
        }

        private List<String> others(Store store, KeptFile file, RowSelection rows) throws IOException {
            return lines(store, file.lakePath(Simulation.TOPIC), file.bytes())
                    .filter(line -> !rows.overlaps(List.of(place(line))))
                    .toList();
        }
    };

    private final StagedOutput out;
    private final boolean raw;
    private long rows;

    RowFiles(TopicDefinition definition, int partition, Staging staging) throws IOException {
        out = staging.create();
        raw = definition.raw();
    }

    static SegmentRange place(String line) {
        String[] row = line.split("\t");
        return new SegmentRange(Promises.partitionOf(row[1]), Long.parseLong(row[0]), Long.parseLong(row[0]));
    }

    static Stream<String> lines(RangeReader store, String path, long bytes) throws IOException {
        return new String(store.read(path, 0, (int) bytes), UTF_8).lines();
    }

    @Override
    public void write(Batch batch) throws IOException {
        for (Frames frames = batch.frames(); frames.nextKept(); rows++) {
            out.write((frames.offset() + "\t" + new String(frames.copyPayload(), UTF_8) + "\n").getBytes(UTF_8));
        }
    }

    @Override
    public Result finish(SegmentRange range) throws IOException {
        Map<String, ViewCounts> counts =
                raw ? Map.of() : Map.of(VIEW, new ViewCounts(1, rows, range.messages() - rows, 0, 0, null, null));
        if (rows == 0) {
            return new Result(List.of(), counts);
        }
        StagedFile file = raw
                ? out.finish(Artifact.Kind.RAW, null, null, "raw/" + range.parquetName(), rows)
                : out.finish(Artifact.Kind.VIEW, VIEW, 1, Layout.viewFolder(VIEW, 1) + "/" + range.parquetName(), rows);
        return new Result(List.of(file), counts);
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
