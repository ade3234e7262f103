package io.weir.job;

import io.weir.connector.SharedResource;
import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.log.LogMark;
import io.weir.lake.owner.TaskLog;
import io.weir.lake.owner.TopicOwner;
import io.weir.server.Node;
import io.weir.server.routing.NodeRole;
import io.weir.server.routing.TopicDirectory;
import io.weir.sql.iceberg.IcebergTables;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.SerializedThrowable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The job on a Flink inside this process. Its front door stays open through the job's restarts. */
public final class EmbeddedJob implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedJob.class);

    private static final long POLL_MILLIS = 20;
    private static final Duration CHECKPOINT_PAUSE = Duration.ofSeconds(1);
    private static final Duration TIMEOUT = Duration.ofSeconds(25);

    private final Config config;
    private final SharedResource.Lease<Node> node;
    private final EmbeddedFlink flink;
    private final MiniCluster cluster;
    private final JobID id;
    private final CompletableFuture<String> failure;
    private CompletableFuture<?> extraCheckpoint = CompletableFuture.completedFuture(null);

    private EmbeddedJob(WeirJob job, SharedResource.Lease<Node> node, EmbeddedFlink flink) throws Exception {
        this.config = job.config();
        this.node = node;
        this.flink = flink;
        StreamExecutionEnvironment environment = new StreamExecutionEnvironment(flink.options());
        job.addTo(environment);
        StreamGraph graph = environment.getStreamGraph();
        graph.setJobName("weir");
        JobGraph jobGraph = graph.getJobGraph();
        this.cluster = flink.started();
        this.id = cluster.submitJob(jobGraph).get().getJobID();
        this.failure = cluster.requestJobResult(id).thenApply(EmbeddedJob::describe);
        node.value().checkpointWith(this::checkpointUnlessUnderWay);
    }

    private synchronized void checkpointUnlessUnderWay() {
        if (extraCheckpoint.isDone()) {
            extraCheckpoint = cluster.triggerCheckpoint(id);
        }
    }

    /** Takes the ports first, so that a second start by mistake ends before it has touched the lake. */
    public static EmbeddedJob start(ConfigFile file) throws IOException {
        WeirJob job = new WeirJob(file, NodeRole.EMBEDDED);
        EmbeddedFlink flink = new EmbeddedFlink(
                Math.max(file.config().ingestParallelism(), file.config().writeParallelism()));
        SharedResource.Lease<Node> node;
        try {
            node = job.node().acquire();
        } catch (IOException | RuntimeException e) {
            flink.close();
            throw e;
        }
        try {
            return new EmbeddedJob(job, node, flink);
        } catch (Exception e) {
            try (node;
                    flink) {
                throw new IOException("cannot start Flink: " + FailureText.of(e), e);
            }
        }
    }

    private static String describe(JobResult result) {
        Throwable cause = result.getSerializedThrowable().orElse(null);
        if (cause == null) {
            return "the job was cancelled";
        }
        cause = SerializedThrowable.get(cause, EmbeddedJob.class.getClassLoader());
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        return FailureText.of(cause);
    }

    public Config config() {
        return config;
    }

    public Node node() {
        return node.value();
    }

    /** Completes, with the reason, if the job ends by itself. */
    public CompletableFuture<String> failure() {
        return failure;
    }

    /** Whether each topic is served, or has been found damaged. Throws if the job has ended. */
    public boolean isReady() throws IOException {
        if (failure.isDone()) {
            throw new IOException(failure.join());
        }
        TopicDirectory directory = node().door().directory();
        return directory.hasOpened(List.of())
                && directory.hasOpened(node().lake().topics().names());
    }

    public void awaitReady() throws IOException, InterruptedException {
        while (!isReady()) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    /**
     * Refuses new messages, commits all that were acknowledged, but for those of held topics, and ends the job.
     *
     * @throws IOException if commits make no progress for a while
     */
    public void drain() throws IOException, InterruptedException {
        node().door().drain();
        long progress = -1;
        Instant lastProgress = Instant.now();
        Instant nextCheckpoint = Instant.MIN;
        while (true) {
            boolean committed = isReady();
            long decisions = 0;
            for (TopicOwner owner : node().door().directory().owners()) {
                committed &= isCommitted(owner);
                decisions += node().lake()
                        .decisions(owner.definition().name())
                        .last()
                        .orElseThrow()
                        .mark()
                        .messages();
            }
            Instant now = Instant.now();
            if (committed) {
                deduplicate();
                trimLogs();
                cancel();
                updateIceberg();
                return;
            } else if (decisions > progress) {
                progress = decisions;
                lastProgress = now;
            } else if (now.isAfter(lastProgress.plus(TIMEOUT))) {
                throw new IOException(
                        "stopping with messages not yet committed; they are safe in the lake's log, and the next start commits them");
            }
            if (now.isAfter(nextCheckpoint)) {
                checkpointUnlessUnderWay();
                nextCheckpoint = now.plus(CHECKPOINT_PAUSE);
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    /** Iceberg has a keyed table only as far as this has come. */
    private void deduplicate() {
        Instant deadline = Instant.now().plus(TIMEOUT);
        for (TopicOwner owner : node().door().directory().owners()) {
            try {
                node().upkeep().deduplicate(owner, deadline);
            } catch (IOException e) {
                OperatorLog.warn("stopping before the keyed tables of topic "
                        + owner.definition().name() + " are up to date: " + FailureText.of(e)
                        + "; the next start sees to them");
            }
        }
    }

    private void trimLogs() {
        for (TaskLog log : node().door().directory().owners().stream()
                .map(TopicOwner::taskLog)
                .distinct()
                .toList()) {
            try {
                log.trim();
            } catch (IOException e) {
                LOG.warn("The next start will trim the log", e);
            }
        }
    }

    /** Flink takes tasks that are still running at its own end for failures. */
    private void cancel() throws InterruptedException {
        // First, so that subscribers' positions are saved while their topics are still owned.
        node().deliveries().close();
        try {
            if (!failure.isDone()) {
                cluster.cancelJob(id).thenCompose(acknowledged -> failure).get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            }
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("The job did not end when it was cancelled", e);
        }
    }

    /** The committer does this in the background, where the end of the process would cut it short. */
    private void updateIceberg() throws IOException {
        IcebergTables iceberg = new IcebergTables(node().lake().store());
        Instant deadline = Instant.now().plus(TIMEOUT);
        for (String topic : node().lake().topics().names()) {
            if (Instant.now().isAfter(deadline)) {
                OperatorLog.warn("stopping before every Iceberg table is up to date; the next start sees to them");
                return;
            }
            try {
                iceberg.committed(topic);
            } catch (IOException e) {
                OperatorLog.warn(FailureText.of(e) + "; the next start tries again");
            }
        }
    }

    private boolean isCommitted(TopicOwner owner) throws IOException {
        if (!owner.drain().isDone()) {
            return false;
        }
        Decisions decisions = node().lake().decisions(owner.definition().name());
        LogMark head = owner.head().mark();
        return decisions.covers(decisions.last().orElseThrow(), head)
                || decisions.holdBefore(head).isPresent();
    }

    @Override
    public void close() throws IOException {
        try (flink) {
            cancel();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            node.close();
        }
    }
}
