package io.weir.upkeep.backfill;

import io.weir.lake.Lake;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ShareWorker;
import io.weir.lake.error.FailureText;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.task.Pause;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One writing task's share of backfills. It does them one at a time, and gives way while the task writes live traffic. */
public final class BackfillWorker implements ShareWorker {
    private static final Logger LOG = LoggerFactory.getLogger(BackfillWorker.class);
    private static final long REPORT_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long GIVE_WAY_MILLIS = 2;

    /** For each batch, so that a task which is never idle still comes to an end. */
    private static final int MOST_TIMES_TO_GIVE_WAY = 100;

    private final Lake lake;
    private final BooleanSupplier busy;

    /** Owners hand out a few orders at a time. */
    private final Scheduler thread = Scheduler.threads("weir-backfill", 1);

    private volatile boolean closed;

    public BackfillWorker(Lake lake, BooleanSupplier busy) {
        this.lake = lake;
        this.busy = busy;
    }

    @Override
    public void start(String topic, String order, int share) {
        thread.execute(new Share(topic, order, share)::run);
    }

    @Override
    public void close() {
        closed = true;
    }

    private final class Share implements Backfill.Listener {
        private final String topic;
        private final String order;
        private final int number;
        private Backfill.Progress progress = new Backfill.Progress(0, 0, 0);
        private long reportedAt = System.nanoTime();

        Share(String topic, String order, int number) {
            this.topic = topic;
            this.order = order;
            this.number = number;
        }

        void run() {
            BackfillOrder.Report last;
            try {
                Backfill.Result result = fill();
                last = new BackfillOrder.Report(result.progress(), result, null);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                LOG.info("A backfill of topic {} has ended early", topic, e);
                last = new BackfillOrder.Report(progress, null, FailureText.of(e));
            }
            BackfillOrder.Report outcome = last;
            new RetriedTask("report on a backfill of topic " + topic, thread, () -> report(outcome)).request();
        }

        private Backfill.Result fill() throws IOException {
            BackfillOrder wanted =
                    JsonRecords.read(lake.store(), order, BackfillOrder.class).orElseThrow(this::calledOff);
            try (MemoryBudget.WriterShare memory = lake.memory().joinWriters()) {
                BackfillJob job = BackfillJob.of(
                        lake.topics().read(topic, wanted.definition()),
                        wanted.view(),
                        wanted.version(),
                        memory::rowBytes);
                // The owner tells Iceberg, when it reads of the commit.
                AmendmentCommitter amendments =
                        new AmendmentCommitter(lake, topic, wanted.epoch(), InstantSource.system(), () -> {});
                return new Backfill(lake, amendments, job, this)
                        .run(partition -> partition % wanted.shares() == number);
            }
        }

        @Override
        public void progressed(Backfill.Progress now) throws IOException {
            progress = now;
            for (int times = 0; times < MOST_TIMES_TO_GIVE_WAY && busy.getAsBoolean(); times++) {
                Pause.millis(GIVE_WAY_MILLIS);
            }
            if (closed || System.nanoTime() - reportedAt > REPORT_NANOS) {
                reportedAt = System.nanoTime();
                if (!report(new BackfillOrder.Report(now, null, null))) {
                    throw calledOff();
                }
            }
        }

        /** Returns whether the order still stands. */
        private boolean report(BackfillOrder.Report report) throws IOException {
            if (closed) {
                return false;
            }
            String path = BackfillOrder.reportPath(order, number);
            lake.store().put(path, JsonRecords.encode(report));
            boolean stands = lake.store().exists(order);
            if (!stands) {
                lake.store().delete(path);
            }
            return stands;
        }

        private IOException calledOff() {
            return new IOException("the backfill of topic " + topic + " was called off");
        }
    }
}
