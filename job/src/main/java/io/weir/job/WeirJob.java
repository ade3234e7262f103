package io.weir.job;

import io.grpc.Context;
import io.weir.connector.PolledGauges;
import io.weir.connector.SharedResource;
import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.lake.Lake;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.run.Runs;
import io.weir.server.Node;
import io.weir.server.routing.NodeRole;
import io.weir.sinks.delivery.DeliverySink;
import io.weir.sinks.lake.LakeSink;
import io.weir.sinks.lake.SinkSettings;
import io.weir.sources.flink.SourceSettings;
import io.weir.sources.flink.WeirSource;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.upkeep.backfill.BackfillWorker;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** One submission of the job, and its graph. */
public final class WeirJob {
    private static final OutputTag<TopicBatch> DELIVERY = new OutputTag<>("delivery", TopicBatchType.ANYWHERE);

    private final String id = UUID.randomUUID().toString();
    private final NodeRole role;
    private final Config config;
    private final Runs.Run run;
    private final SharedResource<Lake> lake;
    private final SharedResource<Node> node;

    /** Checks the configuration against the lake, and writes nothing: a job that is refused disturbs no running one. */
    public WeirJob(ConfigFile file, NodeRole role) throws IOException {
        this(file, role, false);
    }

    /** @param mayBeRecovered whether Flink may set this graph aside for one that it has kept. The job then checks the file as it starts */
    WeirJob(ConfigFile file, NodeRole role, boolean mayBeRecovered) throws IOException {
        this.config = file.config();
        this.role = role;
        this.lake = NodeResources.lake(id, config);
        this.node = NodeResources.node(id, lake, config, role);
        try (SharedResource.Lease<Lake> open = lake.acquire()) {
            if (mayBeRecovered && open.value().runs().exist()) {
                warnOfRecovery(open.value());
            } else {
                DeclaredTopics.check(file, open.value());
            }
            this.run = open.value().runs().next(id, Instant.now());
        }
    }

    private void warnOfRecovery(Lake open) throws IOException {
        List<String> differences;
        try {
            differences = new DeclaredTopics(id, config.declaration(), config.registry()).changes(open);
        } catch (FatalLakeException e) {
            differences = List.of(FailureText.of(e));
        }
        OperatorLog.warn(
                "if Flink recovers this job from high availability, it keeps the settings that it had, and ignores its file;"
                        + " weir apply applies a changed one"
                        + (differences.isEmpty()
                                ? ""
                                : ". The file differs from the lake: " + String.join("; ", differences)));
    }

    Config config() {
        return config;
    }

    SharedResource<Node> node() {
        return node;
    }

    void addTo(StreamExecutionEnvironment flink) {
        flink.configure(options());
        WeirSource source = new WeirSource(new SourceSettings(
                run,
                lake,
                node.map(Node::door),
                new DeclaredTopics(id, config.declaration(), config.registry()),
                config.limits(),
                config.resendWindow()));
        LakeSink lakeSink = new LakeSink(new SinkSettings(
                run, lake, WeirJob::afterCommit, BackfillWorker::new, config.limits(), config.resendWindow()));
        int ingest = config.ingestParallelism();
        int write = config.writeParallelism();

        SingleOutputStreamOperator<TopicBatch> routed = flink.fromSource(
                        source, WatermarkStrategy.noWatermarks(), "topics", TopicBatchType.ANYWHERE)
                .uid("topics")
                .setParallelism(ingest)
                .process(
                        new Route(node, id),
                        new TopicBatchType(new TopicBatchSerializer(role == NodeRole.EMBEDDED ? id : null)))
                .name("route")
                .uid("route")
                .setParallelism(ingest);

        // Chained to the source, so a topic is delivered where it is owned, with no network hop.
        routed.getSideOutput(DELIVERY)
                .sinkTo(new DeliverySink(node.map(Node::deliveries)))
                .name("delivery")
                .uid("delivery")
                .setParallelism(ingest);

        routed.keyBy(new PartitionKey(write), Types.INT)
                .sinkTo(lakeSink)
                .name("lake")
                .uid("lake")
                .setParallelism(write);
    }

    private static CommitListener afterCommit(Lake lake) {
        return IcebergTables.butKeyed(lake.store());
    }

    /** What the job's promises rest on, whatever the cluster's defaults are. */
    private Configuration options() {
        return new Configuration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, config.commitInterval())
                .set(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE, CheckpointingMode.EXACTLY_ONCE)
                .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
                .set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, 1)
                // A checkpoint that fails only delays a commit, while a restart would also stop publishers.
                .set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE)
                .set(JobManagerOptions.EXECUTION_FAILOVER_STRATEGY, "full")
                .set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay")
                .set(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_INITIAL_BACKOFF, Duration.ofMillis(500))
                .set(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_MAX_BACKOFF, Duration.ofSeconds(5))
                .set(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS, Integer.MAX_VALUE)
                .set(PipelineOptions.MAX_PARALLELISM, PartitionKey.KEY_GROUPS)
                .set(PipelineOptions.OPERATOR_CHAINING, true)
                .set(PipelineOptions.OBJECT_REUSE, true)
                .set(PipelineOptions.GENERIC_TYPES, false);
    }

    /** Gives each batch to subscribers first, because the lake's writers may be busy. Its first task offers the metrics. */
    private static final class Route extends ProcessFunction<TopicBatch, TopicBatch> {
        private static final long serialVersionUID = 1L;

        private final SharedResource<Node> node;
        private final String run;
        private transient SharedResource.@Nullable Lease<Node> lease;
        private transient @Nullable PolledGauges gauges;

        Route(SharedResource<Node> node, String run) {
            this.node = node;
            this.run = run;
        }

        @Override
        public void open(OpenContext context) throws IOException {
            LocalBatchExchange.OF_THIS_PROCESS.begin(
                    run, getRuntimeContext().getTaskInfo().getAttemptNumber());
            if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
                lease = node.acquire();
                gauges = PolledGauges.register(
                        getRuntimeContext().getMetricGroup(), lease.value().monitor()::samples);
            }
        }

        @Override
        public void close() {
            if (gauges != null) {
                gauges.close();
            }
            if (lease != null) {
                lease.close();
            }
        }

        @Override
        public void processElement(TopicBatch batch, Context context, Collector<TopicBatch> lake) {
            context.output(DELIVERY, batch);
            lake.collect(batch);
        }
    }
}
