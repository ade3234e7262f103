package io.weir.job;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RpcOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Flink cluster in this process, on 127.0.0.1. It starts in the background, while the front door opens. */
final class EmbeddedFlink implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedFlink.class);
    private static final String LOOPBACK = "127.0.0.1";
    private static final long STOP_SECONDS = 25;

    private final WorkFolder work = WorkFolder.create();
    private final FutureTask<MiniCluster> starting;

    EmbeddedFlink(int slots) throws IOException {
        starting = new FutureTask<>(() -> {
            MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                    .setConfiguration(options())
                    .setNumSlotsPerTaskManager(slots)
                    .setCommonBindAddress(LOOPBACK)
                    .build());
            cluster.start();
            return cluster;
        });
        new Thread(starting, "weir-flink-start").start();
    }

    MiniCluster started() throws ExecutionException, InterruptedException {
        return starting.get();
    }

    Configuration options() {
        return new Configuration()
                .set(CoreOptions.TMP_DIRS, work.path().toString())
                .set(WebOptions.TMP_DIR, work.path().toString())
                .set(WebOptions.SUBMIT_ENABLE, false)
                .set(WebOptions.CANCEL_ENABLE, false)
                .set(RestOptions.BIND_PORT, "0")
                // No other request for slots is coming, so none is waited for.
                .set(ResourceManagerOptions.REQUIREMENTS_CHECK_DELAY, Duration.ZERO)
                .set(RestOptions.BIND_ADDRESS, LOOPBACK)
                .set(JobManagerOptions.BIND_HOST, LOOPBACK)
                .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
                .set(TaskManagerOptions.HOST, LOOPBACK)
                // A larger buffer lets the source, and so delivery, go on while a writer seals its files.
                .set(TaskManagerOptions.MEMORY_SEGMENT_SIZE, MemorySize.parse("256kb"))
                // All of Flink is one process, so a missed heartbeat only means that it was suspended.
                .set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, Duration.ofDays(365))
                .set(RpcOptions.ASK_TIMEOUT_DURATION, Duration.ofMinutes(5));
    }

    @Override
    public void close() throws IOException {
        try (work) {
            started().closeAsync().get(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("Flink did not stop cleanly", e);
        }
    }
}
