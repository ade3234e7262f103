package io.weir.sources.flink;

import io.weir.connector.RecordSerializer;
import io.weir.lake.commit.TopicBatch;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The topics of a lake as a source. A split is a topic, and the reader that has it is its owner.
 *
 * <p>Neither the enumerator nor the readers keep anything in a checkpoint. Every start, from whatever state, finds the
 * topics in the lake and recovers them from there.
 */
public final class WeirSource implements Source<TopicBatch, TopicSplit, WeirSource.NoState> {
    private static final long serialVersionUID = 1L;

    private final SourceSettings settings;

    /**
     * The job's number, or 0. The job manager keeps this source through restarts of the job, so that one which finds
     * the lake emptied does not take it for a new lake, and give offset 0 again.
     */
    private final AtomicLong joinedAs = new AtomicLong();

    public WeirSource(SourceSettings settings) {
        this.settings = settings;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<TopicBatch, TopicSplit> createReader(SourceReaderContext context) {
        return new TopicReader(settings, context);
    }

    @Override
    public SplitEnumerator<TopicSplit, NoState> createEnumerator(SplitEnumeratorContext<TopicSplit> context)
            throws IOException {
        return new TopicEnumerator(settings, context, joinedAs);
    }

    @Override
    public SplitEnumerator<TopicSplit, NoState> restoreEnumerator(
            SplitEnumeratorContext<TopicSplit> context, NoState state) throws IOException {
        return createEnumerator(context);
    }

    @Override
    public SimpleVersionedSerializer<TopicSplit> getSplitSerializer() {
        return new RecordSerializer<>(TopicSplit.class);
    }

    @Override
    public SimpleVersionedSerializer<NoState> getEnumeratorCheckpointSerializer() {
        return new RecordSerializer<>(NoState.class);
    }

    /** What the enumerator puts in a checkpoint. */
    public record NoState() {}
}
