package io.weir.sources.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.log.FencedException;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One reader's topics. Each is claimed in the background, and again if its owner fails, so it holds up no other. */
final class OwnedTopics {
    private static final Logger LOG = LoggerFactory.getLogger(OwnedTopics.class);
    private static final int CLAIMS_AT_ONCE = 16;
    private static final Duration CLAIM_GRACE = Duration.ofSeconds(5);

    private final Lake lake;
    private final NodeAddress door;
    private final OwnerRegistry directory;
    private final SourceSettings settings;
    private final Consumer<String> wake;
    private final Scheduler scheduler = Scheduler.threads("weir-log");
    private final Scheduler claimers = scheduler.atMost(CLAIMS_AT_ONCE);
    private final Semaphore claiming = new Semaphore(CLAIMS_AT_ONCE);
    private final RetriedTask entrance;
    private final Map<String, RetriedTask> claims = new ConcurrentHashMap<>();
    private final Map<String, TopicOwner> owners = new ConcurrentHashMap<>();
    private volatile @Nullable IOException fatal;
    private volatile boolean closed;
    private @Nullable OwnerContext shared;

    OwnedTopics(Lake lake, NodeAddress door, OwnerRegistry directory, SourceSettings settings, Consumer<String> wake) {
        this.lake = lake;
        this.door = door;
        this.directory = directory;
        this.settings = settings;
        this.wake = wake;
        this.entrance =
                new RetriedTask("publish the address of the job", scheduler, () -> door.saveAsEntrance(lake.store()));
    }

    /** In the background, so that on a full disk the topics are still tried, and can tell publishers what is wrong. */
    void becomeEntrance() {
        entrance.request();
    }

    void claim(TopicSplit split) {
        if (shared == null) {
            shared = new OwnerContext(
                    lake,
                    split.run(),
                    door,
                    settings.limits(),
                    settings.resendWindow(),
                    InstantSource.system(),
                    scheduler,
                    wake);
        }
        OwnerContext ownerContext = shared;
        if (!claims.containsKey(split.topic())) {
            RetriedTask task = new RetriedTask(
                    "open topic " + split.topic(), claimers, () -> claimNow(split.topic(), ownerContext));
            claims.put(split.topic(), task);
            directory.starting(split.topic(), null);
            task.request();
        }
    }

    private void claimNow(String topic, OwnerContext ownerContext) throws IOException {
        claiming.acquireUninterruptibly();
        try {
            if (!closed) {
                next(topic, ownerContext).ifPresentOrElse(this::offer, () -> release(topic));
            }
        } catch (FatalLakeException | FencedException e) {
            fatal = e;
        } catch (IOException | RuntimeException e) {
            failed(topic, e);
            throw e;
        } finally {
            claiming.release();
        }
        wake.accept(topic);
    }

    /** Nothing if the topic has been removed. */
    private Optional<TopicOwner> next(String topic, OwnerContext ownerContext) throws IOException {
        TopicOwner before = owners.get(topic);
        if (before != null) {
            return before.successor();
        }
        Optional<TopicDefinition> definition = lake.topics().latest(topic);
        return definition.isEmpty() ? Optional.empty() : Optional.of(TopicOwner.claim(ownerContext, definition.get()));
    }

    private synchronized void release(String topic) {
        owners.remove(topic);
        directory.released(topic);
        claims.remove(topic);
    }

    private synchronized void offer(TopicOwner owner) {
        if (closed) {
            owner.close();
        } else {
            owners.put(owner.definition().name(), owner);
            directory.owned(owner);
            var unused = owner.ended().thenRunAsync(() -> restart(owner), claimers);
        }
    }

    private synchronized void restart(TopicOwner failed) {
        String topic = failed.definition().name();
        if (!closed) {
            LOG.warn("Topic {} restarts", topic, failed.failure().orElse(null));
            directory.starting(topic, null);
            failed.close();
            RetriedTask claim = requireNonNull(claims.get(topic));
            var unused = failed.settled()
                    .thenRun(() -> claimers.schedule(Scheduler.backOff(failed.failedEpochs()), claim::request));
        }
    }

    private synchronized void failed(String topic, Exception failure) {
        if (!closed) {
            directory.starting(topic, failure);
        }
    }

    void checkpointed() {
        owners.values().forEach(TopicOwner::checkpointed);
    }

    /**
     * The batches of the topic's next entry, if it is owned here and one is at hand.
     *
     * @throws IOException if another task or job has taken a topic, which only a restart of this job can settle
     */
    List<TopicBatch> poll(String topic) throws IOException {
        IOException failure = fatal;
        if (failure != null) {
            throw failure;
        }
        TopicOwner owner = owners.get(topic);
        return owner == null ? List.of() : owner.poll();
    }

    void close() throws InterruptedException {
        synchronized (this) {
            closed = true;
        }
        entrance.close();
        claims.values().forEach(RetriedTask::close);
        claims.keySet().forEach(directory::released);
        owners.values().forEach(TopicOwner::close);
        if (shared != null) {
            shared.log().close();
        }
        // A claim that ended after the next reader's would fence that one. That is safe, but costs another restart.
        if (claiming.tryAcquire(CLAIMS_AT_ONCE, CLAIM_GRACE.toMillis(), TimeUnit.MILLISECONDS)) {
            claiming.release(CLAIMS_AT_ONCE);
        }
    }
}
