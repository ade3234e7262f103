package io.weir.upkeep.simulation;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Stands in for Parquet, which this module cannot write: a file for each segment, with a payload on each line. */
final class RowFiles implements DerivedFiles {
    private final StagedOutput out;

    RowFiles(TopicDefinition definition, int partition, Staging staging) throws IOException {
        out = staging.create();
    }

    @Override
    public void write(Batch batch) throws IOException {
        for (Frames frames = batch.frames(); frames.next(); ) {
            out.write(frames.copyPayload());
            out.write('\n');
        }
    }

    @Override
    public Result finish(SegmentRange range) throws IOException {
        StagedFile file = out.finish(Artifact.Kind.RAW, null, null, "raw/" + range.parquetName(), range.messages());
        return new Result(List.of(file), Map.of());
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
