package io.weir.sinks.lake;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.commit.Proposal;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** Stages the batches of its partitions, and seals them at each barrier. */
final class LakeWriter implements CommittingSinkWriter<TopicBatch, Proposal> {
    private static final long MAX_ROW_BYTES = 128L << 20;

    private final SinkSettings settings;
    private final SharedResource.Lease<Lake> lake;
    private final Stager stager;
    private boolean lakeConfirmed;

    LakeWriter(SinkSettings settings) throws IOException {
        this.settings = settings;
        this.lake = settings.lake().acquire();
        long rowBytes = Math.min(MAX_ROW_BYTES, Runtime.getRuntime().maxMemory() / 10);
        this.stager = new Stager(
                lake.value(), new TableFiles(rowBytes), settings.limits().segmentBytes());
    }

    @Override
    public void write(TopicBatch batch, Context context) throws IOException {
        try {
            if (!lakeConfirmed) {
                lake.value().runs().confirm(settings.run());
                lakeConfirmed = true;
            }
            stager.write(batch);
        } catch (FatalLakeException e) {
            throw new SuppressRestartsException(e);
        } catch (IOException e) {
            throw reported(e);
        }
    }

    @Override
    public List<Proposal> prepareCommit() throws IOException {
        try {
            return stager.seal();
        } catch (IOException e) {
            throw reported(e);
        }
    }

    private static IOException reported(IOException failure) {
        if (!Thread.currentThread().isInterrupted()) {
            OperatorLog.warn("cannot write files to the lake: " + FailureText.of(failure)
                    + "; the job restarts and replays its log, and nothing acknowledged is lost");
        }
        return failure;
    }

    @Override
    public void flush(boolean endOfInput) {
        // Files are finished in prepareCommit, which follows.
    }

    @Override
    public void close() throws IOException {
        try (lake) {
            stager.close();
        }
    }
}
