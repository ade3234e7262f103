package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.Fault;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.history.History;
import io.weir.lake.message.Batch;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.store.Futures;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.RawReader;
import java.io.IOException;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One topic during one epoch: its tail, its history, and those of its groups that are in use. */
final class TopicDelivery {
    private static final long TICK_MILLIS = 100;
    private static final int MAX_ACTIVE_GROUPS = 4096;

    private final TopicOwner owner;
    private final DeliveryResources resources;
    private final History history;
    private final GroupStore<GroupState> stored;
    private final List<TailCache.Tail> tails;
    private final AtomicLongArray ends;
    private final List<ConsumerGroup> active = new CopyOnWriteArrayList<>();
    private final Map<String, ConsumerGroup> named = new HashMap<>();
    private final Set<String> reporting = ConcurrentHashMap.newKeySet();
    private long[] headAtLastTick;
    private volatile long generation = -1;
    private @Nullable PartitionReader reader;
    private boolean ticking;
    private @Nullable Status ended;

    TopicDelivery(TopicOwner owner, DeliveryResources resources) {
        String name = owner.definition().name();
        int partitions = owner.definition().partitions();
        this.owner = owner;
        this.resources = resources;
        this.history =
                new History(resources.lake(), name, owner::head, new History.Fallback(RawReader::new, this::report));
        this.stored = GroupStore.ofTopic(resources.lake().store(), name);
        this.tails =
                Stream.generate(resources.tails()::newTail).limit(partitions).toList();
        this.ends = new AtomicLongArray(partitions);
        this.headAtLastTick = new long[partitions];
    }

    /** Each read of the file comes here, and those that overlap make one report. */
    private void report(Fault fault) {
        if (reporting.add(fault.path())) {
            resources.saves().execute(() -> {
                String name = definition().name();
                try {
                    new AmendmentCommitter(resources.lake(), name, epoch(), InstantSource.system(), () -> {})
                            .report(fault);
                } catch (IOException e) {
                    OperatorLog.warn("cannot note damage to topic " + name + ": " + FailureText.of(e));
                } finally {
                    reporting.remove(fault.path());
                }
            });
        }
    }

    TopicDefinition definition() {
        return owner.definition();
    }

    long epoch() {
        return owner.epoch();
    }

    /** Completes once {@link #generation} is known. */
    CompletableFuture<TopicDelivery> withGeneration() {
        return generation >= 0
                ? CompletableFuture.completedFuture(this)
                : Futures.call(resources.saves(), () -> {
                    generation = resources.lake().topics().beganAfter(definition());
                    return this;
                });
    }

    long generation() {
        return generation;
    }

    Executor reads() {
        return resources.reads();
    }

    History history() {
        return history;
    }

    synchronized PartitionReader reader() {
        if (ended != null) {
            throw ended.asRuntimeException();
        }
        if (reader == null) {
            reader = new PartitionReader(owner, history, tails, resources);
        }
        return reader;
    }

    GroupStore<GroupState> stored() {
        return stored;
    }

    /** Below this offset, whatever is not in the tail should be read from the lake. */
    long end(int partition) {
        return ends.get(partition);
    }

    @Nullable
    Batch cached(int partition, long offset) {
        return tails.get(partition).holding(offset);
    }

    void accept(TopicBatch incoming) {
        Batch batch = incoming.batch();
        if (!active.isEmpty() && batch.count() > 0 && owner.hasEmitted(incoming)) {
            tails.get(batch.partition()).add(batch);
            ends.accumulateAndGet(batch.partition(), batch.nextOffset(), Math::max);
            active.forEach(ConsumerGroup::wake);
        }
    }

    /** Blocks while it writes a group to the lake, which only the topic's current owner may do. */
    void save(GroupState state) throws IOException {
        if (owner.ended().isDone()) {
            throw restarting().asRuntimeException();
        }
        stored.save(epoch(), state);
    }

    /** Blocks, as {@link #save} does. */
    void forget(String group) throws IOException {
        if (owner.ended().isDone()) {
            throw restarting().asRuntimeException();
        }
        stored.drop(epoch(), group);
    }

    /** Gives the group of this name, or a private one if it is empty, to {@code use}. It cannot retire meanwhile. */
    synchronized <T> T withGroup(String name, Function<ConsumerGroup, T> use) {
        if (ended != null) {
            throw ended.asRuntimeException();
        }
        ConsumerGroup group = named.get(name);
        if (group == null) {
            if (active.size() >= MAX_ACTIVE_GROUPS) {
                throw refusal(
                        Status.RESOURCE_EXHAUSTED,
                        "already serves " + MAX_ACTIVE_GROUPS + " groups and subscribers without one");
            }
            group = new ConsumerGroup(this, name, resources);
            active.add(group);
            if (!name.isEmpty()) {
                named.put(name, group);
            }
        }
        raiseEnds(history.head().nextOffsets());
        if (!ticking) {
            ticking = true;
            scheduleTick();
        }
        return use.apply(group);
    }

    /** Forgets a group if it is still unused once nobody can be about to use it. */
    synchronized boolean retire(ConsumerGroup group, BooleanSupplier unused) {
        if (!unused.getAsBoolean()) {
            return false;
        }
        active.remove(group);
        named.values().remove(group);
        return true;
    }

    private void scheduleTick() {
        CompletableFuture.delayedExecutor(TICK_MILLIS, TimeUnit.MILLISECONDS, resources.turns())
                .execute(this::tick);
    }

    private synchronized void tick() {
        // What was durable a tick ago and has not come through the job is held up there, so it is read from the log.
        raiseEnds(headAtLastTick);
        headAtLastTick = history.head().nextOffsets();
        active.forEach(ConsumerGroup::tick);
        ticking = !active.isEmpty() && ended == null;
        if (ticking) {
            scheduleTick();
        }
    }

    private void raiseEnds(long[] offsets) {
        for (int partition = 0; partition < offsets.length; partition++) {
            ends.accumulateAndGet(partition, offsets[partition], Math::max);
        }
    }

    /** Ends every stream, for a topic that may have another owner by now. */
    void abandon() {
        FutureChains.always(end(restarting()), unsaved -> {});
    }

    /** As {@link #stop}, for a topic that goes on, and it empties the tail. */
    CompletableFuture<?> restart() {
        CompletableFuture<?> saved = end(restarting());
        tails.forEach(TailCache.Tail::clear);
        return saved;
    }

    /** Ends every stream, and completes once the groups are saved. */
    CompletableFuture<?> stop() {
        return end(Status.UNAVAILABLE.withDescription("Weir is stopping"));
    }

    private synchronized CompletableFuture<?> end(Status status) {
        if (ended != null) {
            return CompletableFuture.completedFuture(true);
        }
        ended = status;
        if (reader != null) {
            reader.end(status);
        }
        return CompletableFuture.allOf(
                active.stream().map(group -> group.end(status)).toArray(CompletableFuture<?>[]::new));
    }

    /** The problem continues the words "topic NAME". */
    RuntimeException refusal(Status status, String problem) {
        return status.withDescription("topic " + definition().name() + " " + problem)
                .asRuntimeException();
    }

    private Status restarting() {
        return Status.UNAVAILABLE.withDescription("topic " + definition().name() + " is restarting");
    }
}
