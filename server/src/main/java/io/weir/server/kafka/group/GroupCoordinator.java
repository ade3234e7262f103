package io.weir.server.kafka.group;

import com.google.common.util.concurrent.Striped;
import io.weir.lake.Lake;
import io.weir.lake.group.CoordinatorClaim;
import io.weir.lake.group.GroupStore;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicCache;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Keeps the groups that are in use in memory, from the first request that this door gets as their coordinator. */
final class GroupCoordinator implements AutoCloseable {
    static final int MAX_GROUPS = 10_000;

    private static final int MAX_NAME_CHARS = 1024;
    private static final int THREADS = 32;
    private static final Duration TICK = Duration.ofMillis(100);
    private static final long IDLE_MILLIS = TimeUnit.MINUTES.toMillis(10);

    private final Lake lake;
    private final TopicCache topics;
    private final Scheduler threads = Scheduler.threads("weir-kafka-groups", THREADS);
    private final Scheduler timer = Scheduler.threads("weir-kafka-sessions", 1);
    private final Map<String, CoordinatedGroup> groups = new ConcurrentHashMap<>();
    private final Striped<Lock> loading = Striped.lazyWeakLock(1024);
    private final AtomicBoolean ticking = new AtomicBoolean();
    private volatile @Nullable CoordinatorTerm term;
    private volatile boolean closed;

    GroupCoordinator(Lake lake) {
        this.lake = lake;
        this.topics = new TopicCache(lake.topics());
    }

    private static long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    private synchronized CoordinatorTerm term() throws IOException {
        if (closed) {
            throw new IOException("Weir is stopping");
        }
        CoordinatorTerm current = term;
        if (current == null) {
            CoordinatorClaim claim = new CoordinatorClaim(lake.store());
            current = new CoordinatorTerm(
                    claim,
                    GroupStore.ofKafka(lake.store()),
                    topics,
                    lake.memory().kafkaGroups(),
                    threads,
                    GroupCoordinator::nowMillis,
                    () -> resign(claim));
            term = current;
        }
        return current;
    }

    private synchronized void resign(CoordinatorClaim claim) {
        CoordinatorTerm current = term;
        if (current != null && current.claim().equals(claim)) {
            term = null;
            closeGroups();
        }
    }

    /** Gives the group to {@code use} under its lock, also one that does not exist yet. It may block to read it. */
    <T> T with(String name, Function<CoordinatedGroup, T> use) throws IOException {
        if (name.length() > MAX_NAME_CHARS) {
            throw Errors.INVALID_GROUP_ID.exception();
        }
        while (true) {
            CoordinatedGroup known = groups.get(name);
            CoordinatedGroup group = known == null ? load(name) : known;
            synchronized (group.members) {
                if (group.hasEnded()) {
                    groups.remove(name, group);
                } else if (group.isClosed()) {
                    throw new IOException("the group is being read anew");
                } else {
                    group.usedAtMillis = nowMillis();
                    return use.apply(group);
                }
            }
        }
    }

    private CoordinatedGroup load(String name) throws IOException {
        Lock lock = loading.get(name);
        lock.lock();
        try {
            CoordinatedGroup group = groups.get(name);
            if (group == null) {
                CoordinatorTerm current = term();
                group = new CoordinatedGroup(
                        current.store()
                                .read(name)
                                .orElse(new KafkaGroupState(name, KafkaGroupState.Membership.NONE, Map.of())),
                        current);
                group.usedAtMillis = nowMillis();
                groups.put(name, group);
                if (!ticking.getAndSet(true)) {
                    timer.schedule(TICK, this::tick);
                }
            }
            return group;
        } finally {
            lock.unlock();
        }
    }

    /** Whether this is a group, or may become one. It may block. */
    boolean admits(String name) throws IOException {
        return with(name, CoordinatedGroup::exists)
                || (groups.size() <= MAX_GROUPS && term().store().count() < MAX_GROUPS);
    }

    /** Those of all groups, and of some that have just ended. It blocks. */
    SortedSet<String> names() throws IOException {
        SortedSet<String> names = new TreeSet<>(groups.keySet());
        term().store().list(threads, damage -> {}).forEach(group -> names.add(group.name()));
        return names;
    }

    private void tick() {
        try {
            groups.forEach((name, group) -> {
                synchronized (group.members) {
                    if (!group.isClosed()) {
                        group.members.tick();
                    }
                    if (closed
                            || (group.isIdle()
                                    && nowMillis() - group.usedAtMillis
                                            > (group.exists() ? IDLE_MILLIS : TICK.toMillis()))) {
                        group.close();
                    }
                    if (group.hasEnded()) {
                        groups.remove(name, group);
                    }
                }
            });
        } finally {
            ticking.set(false);
            if (!groups.isEmpty() && !ticking.getAndSet(true)) {
                timer.schedule(TICK, this::tick);
            }
        }
    }

    private void closeGroups() {
        for (CoordinatedGroup group : groups.values()) {
            synchronized (group.members) {
                group.close();
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        closeGroups();
    }
}
