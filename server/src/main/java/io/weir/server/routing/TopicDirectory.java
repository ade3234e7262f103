package io.weir.server.routing;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.FailureText;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.Scheduler;
import io.weir.sources.flink.OwnerRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows where each topic is served: by an owner in this JVM, or behind the door that its claim in the lake names. */
public final class TopicDirectory implements OwnerLookup, OwnerRegistry {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final long LOOK_AGAIN_MILLIS = 200;

    private final Lake lake;
    private final TopicCreator creator;
    private final String doorId;
    private final NodeRole role;
    private final Map<String, TopicOwner> owners = new ConcurrentHashMap<>();
    private final Map<String, Optional<String>> starting = new ConcurrentHashMap<>();
    private final Map<String, NodeAddress> elsewhere = new ConcurrentHashMap<>();
    private final List<Consumer<String>> readers = new CopyOnWriteArrayList<>();
    private final Scheduler scheduler = Scheduler.threads("weir-directory");

    public TopicDirectory(Lake lake, TopicCreator creator, String doorId, NodeRole role) {
        this.lake = lake;
        this.creator = creator;
        this.doorId = doorId;
        this.role = role;
    }

    @Override
    public void attach(Consumer<String> requestOwner) {
        readers.add(requestOwner);
    }

    @Override
    public void detach(Consumer<String> requestOwner) {
        readers.remove(requestOwner);
    }

    @Override
    public void starting(String topic, @Nullable String failure) {
        starting.put(topic, Optional.ofNullable(failure));
        elsewhere.remove(topic);
    }

    @Override
    public synchronized void owned(TopicOwner owner) {
        owners.put(owner.definition().name(), owner);
        starting.remove(owner.definition().name());
        notifyAll();
    }

    @Override
    public void released(String topic) {
        owners.remove(topic);
        starting.remove(topic);
    }

    /** The owners in this JVM. */
    public List<TopicOwner> owners() {
        return List.copyOf(owners.values());
    }

    public Optional<TopicOwner> ownerHere(String topic) {
        return Optional.ofNullable(owners.get(topic));
    }

    /** The topics that are owned in this JVM, or being claimed. */
    public List<String> topicsHere() {
        return Stream.concat(owners.keySet().stream(), starting.keySet().stream())
                .distinct()
                .toList();
    }

    /** Whether the job runs here, and each of these topics is owned here or has failed to open. */
    public boolean hasOpened(List<String> topics) {
        return !readers.isEmpty()
                && topics.stream()
                        .allMatch(topic ->
                                owners.containsKey(topic) || failure(topic).isPresent());
    }

    @Override
    public CompletableFuture<TopicOwner> owner(String topic) {
        TopicOwner owner = owners.get(topic);
        if (owner != null) {
            return CompletableFuture.completedFuture(owner);
        }
        CompletableFuture<TopicOwner> found = new CompletableFuture<>();
        scheduler.execute(() -> {
            try {
                found.complete(((Local) route(topic, false, false, true)).owner());
            } catch (RefusedException | RuntimeException | Error e) {
                found.completeExceptionally(e);
            }
        });
        return found;
    }

    /** If patient, waits a while for a topic that has no owner yet. */
    Route route(String topic, boolean create, boolean mayRelay, boolean patient) throws RefusedException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        do {
            TopicOwner owner = owners.get(topic);
            if (owner != null) {
                return new Local(owner);
            }
            checkLake();
            Optional<String> failure = failure(topic);
            if (failure.isPresent()) {
                throw unavailable("cannot open topic " + topic + ": " + failure.get());
            }
            if (!starting.containsKey(topic)) {
                creator.require(topic, create);
                Optional<NodeAddress> door =
                        mayRelay && role != NodeRole.EMBEDDED ? otherDoor(topic) : Optional.empty();
                if (door.isPresent()) {
                    return new Remote(door.get());
                }
                readers.stream().findAny().ifPresent(reader -> reader.accept(topic));
            }
            if (patient) {
                pause(topic);
            }
        } while (patient && System.nanoTime() - deadline < 0);
        throw unavailable("topic " + topic + " has no owner; the job is starting, restarting or stopped");
    }

    private void checkLake() throws RefusedException {
        try {
            lake.store().checkPinned();
        } catch (IOException e) {
            throw RefusedException.of(e);
        }
    }

    /** Call when a door has failed, so that the lake is asked again. */
    void forget(NodeAddress door) {
        elsewhere.values().removeIf(door::equals);
    }

    private Optional<String> failure(String topic) {
        return starting.getOrDefault(topic, Optional.empty());
    }

    private Optional<NodeAddress> otherDoor(String topic) throws RefusedException {
        NodeAddress known = elsewhere.get(topic);
        if (known != null) {
            return Optional.of(known);
        }
        try {
            Optional<Decision> last = lake.decisions(topic).last();
            if (last.isEmpty() || last.get().run() != lake.runs().last()) {
                return role == NodeRole.AGENT ? NodeAddress.entrance(lake.store()) : Optional.empty();
            }
            Optional<NodeAddress> door =
                    last.map(Decision::door).filter(claimed -> !claimed.id().equals(doorId));
            door.ifPresent(claimed -> elsewhere.put(topic, claimed));
            return door;
        } catch (IOException e) {
            throw unavailable("cannot read the lake: " + FailureText.of(e));
        }
    }

    private synchronized void pause(String topic) throws RefusedException {
        try {
            long until = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LOOK_AGAIN_MILLIS);
            while (!owners.containsKey(topic) && until - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unavailable("Weir is stopping");
        }
    }

    private static RefusedException unavailable(String message) {
        return new RefusedException(RefusedException.Reason.UNAVAILABLE, message);
    }

    /** Where a call goes. */
    sealed interface Route {}

    record Local(TopicOwner owner) implements Route {}

    record Remote(NodeAddress door) implements Route {}
}
