package io.weir.server.routing;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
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
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows where each topic is served: by an owner in this JVM, or behind the door that its claim in the lake names. */
public final class TopicDirectory implements OwnerLookup, OwnerRegistry {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(200);
    private static final int LOOKUPS_AT_ONCE = 32;

    private final Lake lake;
    private final TopicCreator creator;
    private final String doorId;
    private final NodeRole role;
    private final Map<String, TopicOwner> owners = new ConcurrentHashMap<>();
    private final Map<String, Optional<Exception>> starting = new ConcurrentHashMap<>();
    private final Map<String, NodeAddress> elsewhere = new ConcurrentHashMap<>();
    private final List<Consumer<String>> readers = new CopyOnWriteArrayList<>();
    private final Map<Lookup, CompletableFuture<Route>> lookups = new ConcurrentHashMap<>();
    private final Scheduler scheduler = Scheduler.threads("weir-directory", LOOKUPS_AT_ONCE);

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
    public void starting(String topic, @Nullable Exception failure) {
        starting.put(topic, Optional.ofNullable(failure));
        owners.remove(topic);
        elsewhere.remove(topic);
    }

    @Override
    public void owned(TopicOwner owner) {
        String topic = owner.definition().name();
        owners.put(topic, owner);
        starting.remove(topic);
        lookups.forEach((lookup, found) -> {
            if (lookup.topic().equals(topic)) {
                scheduler.execute(() -> found.complete(new Local(owner)));
            }
        });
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
        return route(new Lookup(topic, false, false, true)).thenApply(route -> ((Local) route).owner());
    }

    /** Callers that ask the same at once share one search, and no thread waits for it. */
    CompletableFuture<Route> route(Lookup lookup) {
        TopicOwner owner = owners.get(lookup.topic());
        NodeAddress door = lookup.mayRelay() ? elsewhere.get(lookup.topic()) : null;
        if (owner != null || door != null) {
            return CompletableFuture.completedFuture(
                    owner != null ? new Local(owner) : new Remote(requireNonNull(door)));
        }
        CompletableFuture<Route> found = new CompletableFuture<>();
        CompletableFuture<Route> underWay = lookups.putIfAbsent(lookup, found);
        if (underWay != null) {
            return underWay;
        }
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        scheduler.execute(() -> search(lookup, deadline, found));
        return found.whenComplete((route, failure) -> lookups.remove(lookup, found));
    }

    private void search(Lookup lookup, long deadline, CompletableFuture<Route> found) {
        try {
            Optional<Route> route = found.isDone() ? Optional.empty() : look(lookup);
            if (route.isPresent()) {
                found.complete(route.get());
            } else if (!found.isDone() && lookup.patient() && System.nanoTime() - deadline < 0) {
                scheduler.schedule(LOOK_AGAIN, () -> search(lookup, deadline, found));
            } else {
                throw unavailable(
                        "topic " + lookup.topic() + " has no owner; the job is starting, restarting or stopped");
            }
        } catch (RefusedException | RuntimeException | Error e) {
            found.completeExceptionally(e);
        }
    }

    private Optional<Route> look(Lookup lookup) throws RefusedException {
        String topic = lookup.topic();
        TopicOwner owner = owners.get(topic);
        if (owner != null) {
            return Optional.of(new Local(owner));
        }
        checkLake();
        Optional<Exception> failure = failure(topic);
        if (failure.isPresent()) {
            String why = "cannot open topic " + topic + ": " + FailureText.of(failure.get());
            throw failure.get() instanceof CorruptLakeException
                            && !(failure.get() instanceof CorruptLakeException.UnknownFormatException)
                    ? new RefusedException(RefusedException.Reason.DAMAGED, why + "; run weir repair")
                    : unavailable(why);
        }
        if (!starting.containsKey(topic)) {
            creator.require(topic, lookup.create());
            Optional<NodeAddress> door =
                    lookup.mayRelay() && role != NodeRole.EMBEDDED ? otherDoor(topic) : Optional.empty();
            if (door.isPresent()) {
                return Optional.of(new Remote(door.get()));
            }
            readers.stream().findAny().ifPresent(reader -> reader.accept(topic));
        }
        return Optional.empty();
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

    private Optional<Exception> failure(String topic) {
        return starting.getOrDefault(topic, Optional.empty());
    }

    private Optional<NodeAddress> otherDoor(String topic) throws RefusedException {

        try {
            Optional<Decision> last = lake.decisions(topic).last();
            if (last.isEmpty() || last.get().run() != lake.runs().last()) {
                return role == NodeRole.AGENT ? NodeAddress.entrance(lake.store()) : Optional.empty();
            }
            Optional<NodeAddress> door =
                    last.map(Decision::door).filter(claimed -> !claimed.id().equals(doorId));
            door.ifPresent(claimed -> elsewhere.put(topic, claimed));
            return door;
        } catch (CorruptLakeException e) {
            throw new RefusedException(
                    RefusedException.Reason.DAMAGED,
                    "cannot open topic " + topic + ": " + FailureText.of(e) + "; run weir repair");
        } catch (IOException e) {
            throw unavailable("cannot read the lake: " + FailureText.of(e));
        }
    }

    private static RefusedException unavailable(String message) {
        return new RefusedException(RefusedException.Reason.UNAVAILABLE, message);
    }

    /**
     * What a call asks for.
     *
     * @param create whether a topic that does not exist is made
     * @param patient whether to wait a while for a topic that has no owner yet
     */
    record Lookup(String topic, boolean create, boolean mayRelay, boolean patient) {}

    /** Where a call goes. */
    sealed interface Route {}

    record Local(TopicOwner owner) implements Route {}

    record Remote(NodeAddress door) implements Route {}
}
