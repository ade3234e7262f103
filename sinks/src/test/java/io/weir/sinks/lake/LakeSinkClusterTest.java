package io.weir.sinks.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.connector.SharedResource;
import io.weir.lake.Limits;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.flink.OwnerRegistry;
import io.weir.sources.flink.ReaderHost;
import io.weir.sources.flink.SourceSettings;
import io.weir.sources.flink.WeirSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The real source and the lake sink as a job, with Flink's own barriers, notices and restarts. */
class LakeSinkClusterTest {
    @RegisterExtension
    static final MiniClusterExtension CLUSTER = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(new Configuration()
                    .set(RestOptions.BIND_ADDRESS, "127.0.0.1")
                    .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
                    .set(TaskManagerOptions.BIND_HOST, "127.0.0.1")
                    .set(RestOptions.ADDRESS, "127.0.0.1"))
            .setNumberTaskManagers(1)
            .setNumberSlotsPerTaskManager(2)
            .build());

    private static final BlockingQueue<TopicOwner> OWNERS = new LinkedBlockingQueue<>();
    private static final AtomicLong FAIL_AT_ENTRY = new AtomicLong();

    private final AtomicInteger uploadsToFail = new AtomicInteger();
    private final WatchedLake lake = new WatchedLake(new MemoryStore(true) {
        @Override
        public Upload upload(String path) {
            if (path.contains("/t/") && uploadsToFail.getAndDecrement() > 0) {
                throw new UncheckedIOException(new IOException("Permission denied"));
            }
            return super.upload(path);
        }
    });
    private JobClient job;

    LakeSinkClusterTest() throws IOException {}

    @BeforeEach
    void reset() {
        OWNERS.clear();
        FAIL_AT_ENTRY.set(-1);
    }

    @AfterEach
    void freeTheSlots() throws Exception {
        if (!job.getJobStatus().get().isGloballyTerminalState()) {
            job.cancel().get();
        }
    }

    @Test
    void aFailoverInTheMiddleOfAnEntryLeavesEachMessageOnce() throws Exception {
        FAIL_AT_ENTRY.set(4);
        job = submit(Duration.ofMillis(100));
        TopicOwner first = OWNERS.take();
        WatchedLake.publish(first, 0);
        WatchedLake.publish(first, 1);
        lake.assertCommitted(2);
        WatchedLake.publish(first, 2);
        publishDespiteFailover(first, 3);

        WatchedLake.publish(OWNERS.take(), 4);

        lake.assertCommitted(5);
        assertThat(first.ended()).isDone();
    }

    @Test
    void aTopicWhoseFilesCannotBeWrittenRestartsAlone() throws Exception {
        lake.lake().topics().define("u", stored -> TopicDefinition.defaults("u"));
        job = submit(Duration.ofMillis(100));
        Map<String, TopicOwner> first = Stream.of(OWNERS.take(), OWNERS.take())
                .collect(Collectors.toMap(owner -> owner.definition().name(), owner -> owner));

        uploadsToFail.set(1);
        WatchedLake.publish(first.get("t"), 0);
        WatchedLake.publish(OWNERS.take(), 1);

        lake.assertCommitted(2);
        assertThat(first.get("u").ended()).isNotDone();
    }

    @Test
    void aLaterRunEndsTheJobThoughItMayRestartForEver() throws Exception {
        job = submit(Duration.ofHours(1));
        OWNERS.take();

        lake.lake().runs().join(lake.lake().runs().next("later", Instant.EPOCH));

        assertThatThrownBy(job.getJobExecutionResult()::get).hasStackTraceContaining("has taken over this lake");
        assertThat(OWNERS).isEmpty();
    }

    /** The entry is durable before the job sees it, but the failure that it sets off may overtake its ack. */
    private static void publishDespiteFailover(TopicOwner owner, int number) throws Exception {
        try {
            WatchedLake.publish(owner, number);
        } catch (ExecutionException e) {
            assertThat(e).hasMessageContaining("is restarting");
        }
    }

    private JobClient submit(Duration commitInterval) throws Exception {
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
        flink.configure(new Configuration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, commitInterval)
                .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
                .set(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG, false)
                .set(JobManagerOptions.EXECUTION_FAILOVER_STRATEGY, "full")
                .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
                .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, Integer.MAX_VALUE)
                .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ZERO));
        flink.setParallelism(2);
        WeirSource source = new WeirSource(new SourceSettings(
                WatchedLake.RUN,
                lake.resource(),
                () -> new SharedResource.Lease<>(new OwnerCollector(), () -> {}),
                opened -> {},
                Limits.DEFAULTS,
                Duration.ofHours(1)));
        flink.fromSource(source, WatermarkStrategy.noWatermarks(), "topics")
                .filter(LakeSinkClusterTest::failOnce)
                .partitionCustom((partition, writers) -> partition, new PartitionOfBatch())
                .sinkTo(lake.sink())
                .uid("lake");
        return flink.executeAsync();
    }

    private static boolean failOnce(TopicBatch batch) throws IOException {
        if (batch.batch().partition() == 1
                && FAIL_AT_ENTRY.compareAndSet(batch.mark().entries(), -1)) {
            throw new IOException("the task fails");
        }
        return true;
    }

    private static final class PartitionOfBatch implements KeySelector<TopicBatch, Integer> {
        private static final long serialVersionUID = 1L;

        @Override
        public Integer getKey(TopicBatch batch) {
            return batch.batch().partition();
        }
    }

    /** In the place of the server. */
    private static final class OwnerCollector implements ReaderHost, OwnerRegistry {
        @Override
        public OwnerRegistry directory() {
            return this;
        }

        @Override
        public NodeAddress advertise(String machine) {
            return new NodeAddress("", "", 0);
        }

        @Override
        public void owned(TopicOwner owner) {
            OWNERS.add(owner);
        }

        @Override
        public void attach(Consumer<String> requestOwner) {}

        @Override
        public void detach(Consumer<String> requestOwner) {}

        @Override
        public void starting(String topic, @Nullable Exception failure) {}

        @Override
        public void released(String topic) {}
    }
}
