package io.weir.sinks.delivery;

import static java.util.Objects.requireNonNull;

import io.grpc.Status;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscribeNack;
import io.weir.api.v1.SubscribeOpened;
import io.weir.api.v1.SubscribeRequest;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupState.Policy;
import io.weir.lake.group.GroupState.Progress;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A group while it is in use, or a lone subscriber, which is a group with no name that is never saved.
 *
 * <p>Any thread may call it; its state belongs to its mailbox. Joins, resets and saves wait for the lake, so they are
 * <em>steps</em>, each of which starts when the one before has ended. Delivery goes on meanwhile.
 */
final class ConsumerGroup {
    private static final int MAX_MEMBERS = 1024;
    private static final int MAX_STORED_GROUPS = 1000;
    private static final long SAVE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_NACK_DELAY_MILLIS = TimeUnit.HOURS.toMillis(1);

    private final TopicDelivery topic;
    private final String name;
    private final DeliveryResources resources;
    private final Mailbox mailbox;
    private final List<GroupMember> members = new ArrayList<>();
    private final AtomicInteger unfinishedSteps = new AtomicInteger();
    private CompletableFuture<?> lastStep = CompletableFuture.completedFuture(true);

    private @Nullable Flow flow;
    private Policy policy = Policy.NONE;
    private @Nullable Status ended;
    private boolean ticked;
    private boolean answered;
    private boolean unsaved;
    private boolean saveFailed;
    private long savedAt = System.nanoTime();

    ConsumerGroup(TopicDelivery topic, String name, DeliveryResources resources) {
        this.topic = topic;
        this.name = name;
        this.resources = resources;
        this.mailbox =
                new Mailbox(resources.turns(), this::afterRound, failure -> dismissAll(FutureChains.status(failure)));
    }

    /** Completes once the member has been told that its stream is open. If this fails, it has been told nothing. */
    CompletableFuture<ConsumerGroup> join(GroupMember member, Start start, @Nullable Policy newPolicy) {
        return step(() -> checkDeadLetterTopic(newPolicy)
                .thenComposeAsync(checked -> load(), mailbox)
                .thenComposeAsync(known -> known ? adopt(newPolicy) : create(start, newPolicy), mailbox)
                .thenApplyAsync(resumed -> admit(member, resumed), mailbox));
    }

    private CompletableFuture<?> checkDeadLetterTopic(@Nullable Policy wanted) {
        String target = wanted == null ? null : wanted.deadLetterTopic();
        return target == null || target.equals(policy.deadLetterTopic())
                ? CompletableFuture.completedFuture(true)
                : DeadLetterCall.check(resources.weir(), target);
    }

    /** Completes with whether the group exists. */
    private CompletableFuture<Boolean> load() {
        if (flow != null || name.isEmpty()) {
            return CompletableFuture.completedFuture(flow != null);
        }
        return FutureChains.call(resources.saves(), () -> topic.stored().read(name))
                .thenApplyAsync(stored -> stored.map(this::install).isPresent(), mailbox);
    }

    private CompletableFuture<Boolean> adopt(@Nullable Policy newPolicy) {
        if (newPolicy != null && !newPolicy.equals(policy)) {
            policy = newPolicy;
            unsaved = true;
            return save();
        }
        return CompletableFuture.completedFuture(true);
    }

    private CompletableFuture<Boolean> create(Start start, @Nullable Policy newPolicy) {
        List<Progress> ends = Arrays.stream(topic.history().head().nextOffsets())
                .mapToObj(Progress::at)
                .toList();
        GroupState atEnd = new GroupState(name, newPolicy == null ? Policy.NONE : newPolicy, ends);
        return FutureChains.call(resources.saves(), () -> {
                    if (!name.isEmpty() && topic.stored().count() >= MAX_STORED_GROUPS) {
                        throw refusal(Status.RESOURCE_EXHAUSTED, "already has " + MAX_STORED_GROUPS + " groups");
                    }
                    return saveMoved(atEnd, start);
                })
                .thenApplyAsync(this::install, mailbox)
                .thenApply(state -> false);
    }

    /** Blocks. */
    private GroupState saveMoved(GroupState state, Start start) throws IOException {
        List<Progress> partitions = new ArrayList<>(state.partitions());
        StartResolver.resolve(start, topic)
                .forEach((partition, offset) -> partitions.set(partition, Progress.at(offset)));
        GroupState moved = new GroupState(name, state.policy(), partitions);
        if (!name.isEmpty()) {
            topic.save(moved);
        }
        return moved;
    }

    private GroupState install(GroupState state) {
        if (flow != null) {
            Dispatcher old = flow.dispatcher();
            members.forEach(member -> old.takeBack(member, false));
            flow.fetcher().close();
        }
        policy = state.policy();
        GroupFetcher fetcher = new GroupFetcher(topic, resources, mailbox, state.partitions(), new Reads());
        DeadLetters deadLetters = new DeadLetters(
                resources.weir(),
                topic.definition(),
                name,
                message -> {
                    fetcher.acknowledge(message);
                    unsaved = true;
                },
                mailbox);
        flow = new Flow(fetcher, new Dispatcher(fetcher, members, () -> policy, deadLetters::add), deadLetters);
        return state;
    }

    private ConsumerGroup admit(GroupMember member, boolean resumed) {
        if (ended != null) {
            throw ended.asRuntimeException();
        }
        if (members.size() >= MAX_MEMBERS) {
            throw refusal(Status.RESOURCE_EXHAUSTED, "already has " + MAX_MEMBERS + " members in this group");
        }
        member.sender.opened(
                SubscribeOpened.newBuilder()
                        .addAllPositions(state().positions())
                        .addAllEndOffsets(Arrays.stream(topic.history().head().nextOffsets())
                                .boxed()
                                .toList())
                        .setResumed(resumed)
                        .setWindow(member.window)
                        .setJson(topic.definition().payloadFormat() == TopicDefinition.PayloadFormat.JSON)
                        .build(),
                resources.lake().meters().of(topic.definition().name()).deliveries());
        members.add(member);
        member.sender.requestNext();
        return this;
    }

    /** Completes with the new positions, once they are saved. */
    CompletableFuture<List<Long>> reset(Start start) {
        return step(() -> load().thenComposeAsync(
                        known -> {
                            if (!known) {
                                throw refusal(Status.NOT_FOUND, "has no group " + quoted());
                            }
                            GroupState before = state();
                            return FutureChains.call(resources.saves(), () -> saveMoved(before, start));
                        },
                        mailbox)
                .thenApplyAsync(moved -> install(moved).positions(), mailbox));
    }

    /** Completes once the lake has forgotten the group. */
    CompletableFuture<Boolean> forget() {
        return step(() -> load().thenComposeAsync(
                        known -> {
                            if (!known) {
                                throw refusal(Status.NOT_FOUND, "has no group " + quoted());
                            }
                            if (!members.isEmpty()) {
                                throw refusal(
                                        Status.FAILED_PRECONDITION,
                                        "has members in group " + quoted() + "; stop them first");
                            }
                            requireNonNull(flow).fetcher().close();
                            flow = null;
                            policy = Policy.NONE;
                            return FutureChains.call(resources.saves(), () -> {
                                topic.forget(name);
                                return true;
                            });
                        },
                        mailbox));
    }

    void answer(GroupMember member, SubscribeRequest request) {
        mailbox.execute(() -> {
            if (flow == null || !members.contains(member)) {
                return;
            }
            answered = true;
            unsaved = true;
            try {
                apply(member, request, flow.dispatcher());
                member.sender.requestNext();
            } catch (IllegalArgumentException e) {
                remove(member, false);
                member.sender.close(FutureChains.status(e));
            }
        });
    }

    private static void apply(GroupMember member, SubscribeRequest request, Dispatcher dispatcher) {
        switch (request.getKindCase()) {
            case ACK -> request.getAck().getIdsList().forEach(id -> dispatcher.ack(member, id));
            case NACK -> {
                SubscribeNack nack = request.getNack();
                long millis = Math.max(0, Math.min(nack.getDelayMillis(), MAX_NACK_DELAY_MILLIS));
                dispatcher.nack(member, nack.getId(), Duration.ofMillis(millis), nack.getReason());
            }
            case OPEN, KIND_NOT_SET ->
                throw new IllegalArgumentException("every request after the first must be an ack or a nack");
        }
    }

    /** For a member that has half-closed. Its stream ends once its acks are saved. */
    void leave(GroupMember member) {
        mailbox.execute(() -> {
            if (remove(member, false)) {
                FutureChains.always(
                        step(this::save),
                        failure -> member.sender.close(failure == null ? Status.OK : FutureChains.status(failure)));
            }
        });
    }

    /** For a member whose stream broke. */
    void drop(GroupMember member) {
        mailbox.execute(() -> unsaved |= remove(member, true));
    }

    private boolean remove(GroupMember member, boolean broken) {
        boolean present = members.remove(member);
        if (present) {
            requireNonNull(flow).dispatcher().takeBack(member, broken);
        }
        return present;
    }

    private void dismissAll(Status status) {
        for (GroupMember member : List.copyOf(members)) {
            remove(member, false);
            member.sender.close(status);
        }
    }

    /** Ends every stream at once, and completes when the group is saved. */
    CompletableFuture<?> end(Status status) {
        mailbox.execute(() -> {
            ended = status;
            dismissAll(status);
        });
        return step(this::save);
    }

    /** There may be new messages, or room to send them. */
    void wake() {
        mailbox.wake();
    }

    /** Time has passed. */
    void tick() {
        mailbox.execute(() -> ticked = true);
    }

    private void afterRound() {
        boolean tick = ticked;
        ticked = false;
        Flow current = flow;
        if (current != null && ended == null) {
            String target = policy.deadLetterTopic();
            if (target == null) {
                current.deadLetters().drain().forEach(current.dispatcher()::revive);
            }
            unsaved |= current.dispatcher().dispatch(tick);
            if (target != null) {
                current.deadLetters().publish(target);
            }
            if (tick) {
                tidy(current);
            }
        }
        if (members.isEmpty()
                && isSettled()
                && topic.retire(this, () -> unfinishedSteps.get() == 0)
                && current != null) {
            current.fetcher().close();
            flow = null;
        }
    }

    private void tidy(Flow current) {
        if (!answered && resources.isTight() && members.stream().noneMatch(GroupMember::hasRoom)) {
            current.fetcher().dropFetched();
        }
        answered = false;
        if (isUnsaved() && unfinishedSteps.get() == 0 && System.nanoTime() - savedAt >= SAVE_INTERVAL_NANOS) {
            FutureChains.always(step(this::save), failure -> {});
        }
    }

    private boolean isSettled() {
        return ended != null
                || flow == null
                || !(isUnsaved() || flow.deadLetters().isPublishing());
    }

    private boolean isUnsaved() {
        return unsaved && flow != null && !name.isEmpty();
    }

    /** Only within a step. */
    private CompletableFuture<Boolean> save() {
        if (!isUnsaved()) {
            return CompletableFuture.completedFuture(true);
        }
        GroupState state = state();
        unsaved = false;
        savedAt = System.nanoTime();
        return FutureChains.call(resources.saves(), () -> {
                    topic.save(state);
                    return true;
                })
                .whenCompleteAsync(
                        (saved, failure) -> {
                            if (failure != null && !saveFailed && ended == null) {
                                OperatorLog.warn("cannot save group " + quoted() + " of topic "
                                        + topic.definition().name() + ": "
                                        + FutureChains.status(failure).getDescription() + "; will keep trying");
                            }
                            saveFailed = failure != null;
                            unsaved |= saveFailed;
                        },
                        mailbox);
    }

    private GroupState state() {
        return new GroupState(name, policy, requireNonNull(flow).fetcher().progress());
    }

    private synchronized <T> CompletableFuture<T> step(Supplier<CompletableFuture<T>> work) {
        unfinishedSteps.incrementAndGet();
        CompletableFuture<T> step = lastStep.thenComposeAsync(previous -> work.get(), mailbox);
        lastStep = step.handleAsync((value, failure) -> unfinishedSteps.decrementAndGet(), mailbox);
        return step;
    }

    private RuntimeException refusal(Status status, String problem) {
        return status.withDescription("topic " + topic.definition().name() + " " + problem)
                .asRuntimeException();
    }

    private String quoted() {
        return "\"" + name.replaceAll("\\p{Cntrl}", "?") + "\"";
    }

    /** What a reset replaces. */
    private record Flow(GroupFetcher fetcher, Dispatcher dispatcher, DeadLetters deadLetters) {}

    private final class Reads implements GroupFetcher.Listener {
        @Override
        public void removed(SegmentRange range) {
            // With nobody to tell, the position stays, and the next member to join is told.
            if (!members.isEmpty()) {
                members.forEach(member -> member.sender.lost(range));
                requireNonNull(flow).fetcher().skip(range);
                unsaved = true;
            }
        }

        @Override
        public void unreadable(Throwable failure) {
            dismissAll(FutureChains.status(failure));
        }
    }
}
