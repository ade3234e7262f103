package io.weir.sinks.lake;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.commit.Proposal;
import io.weir.lake.commit.ShareWorker;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FatalLakeException;
import io.weir.views.TableFiles;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** Stages the batches of its partitions, and seals them at each barrier. Its worker does its share of backfills. */
final class LakeWriter implements CommittingSinkWriter<TopicBatch, Proposal> {

    private final SinkSettings settings;
    private final SharedResource.Lease<Lake> lake;
    private final Stager stager;
    private final ShareWorker worker;
    private volatile boolean busy;
    private boolean lakeConfirmed;

    LakeWriter(SinkSettings settings) throws IOException {
        this.settings = settings;
        this.lake = settings.lake().acquire();
        this.stager =
                new Stager(lake.value(), TableFiles::new, settings.limits().segmentBytes());
        this.worker = settings.workers().create(lake.value(), () -> busy);
    }

    @Override
    public void write(TopicBatch batch, Context context) throws IOException {
        try {
            if (!lakeConfirmed) {
                lake.value().runs().confirm(settings.run());
                lakeConfirmed = true;
            }
            if (batch.order() != null) {
                worker.start(batch.topic(), batch.order(), batch.batch().partition());
            } else {
                busy = true;
                stager.write(batch);
            }
        } catch (FatalLakeException e) {
            throw new SuppressRestartsException(e);
        } finally {
            busy = false;
        }
    }

    @Override
    public List<Proposal> prepareCommit() throws IOException {
        busy = true;
        try {
            return stager.seal();
        } finally {
            busy = false;
        }
    }

    @Override
    public void flush(boolean endOfInput) {
        // Files are finished in prepareCommit, which follows.
    }

    @Override
    public void close() {
        try (lake;
                worker) {
            stager.close();
        }
    }
}
