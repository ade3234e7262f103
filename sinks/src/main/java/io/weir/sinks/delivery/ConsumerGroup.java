package io.weir.sinks.delivery;

import static java.util.Objects.requireNonNull;

import io.grpc.Status;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscribeNack;
import io.weir.api.v1.SubscribeRequest;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupState.Policy;
import io.weir.lake.manifest.SegmentRange;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A group while it is in use, or a lone subscriber, which is a group with no name that is never saved.
 *
 * <p>Any thread may call it; its state belongs to its mailbox. Joins, resets and saves wait for the lake, so they are
 * <em>steps</em>, each of which starts when the one before has ended. Delivery goes on meanwhile.
 */
final class ConsumerGroup {
    private static final long MAX_NACK_DELAY_MILLIS = TimeUnit.HOURS.toMillis(1);

    private final TopicDelivery topic;
    private final String name;
    private final DeliveryResources resources;
    private final Mailbox mailbox;
    private final GroupMembership members;
    private final GroupSaver saver;
    private final StepQueue steps;
    private @Nullable Flow flow;
    private Policy policy = Policy.NONE;
    private @Nullable Status ended;
    private boolean ticked;
    private boolean answered;

    ConsumerGroup(TopicDelivery topic, String name, DeliveryResources resources) {
        this.topic = topic;
        this.name = name;
        this.resources = resources;
        this.members = new GroupMembership(
                topic, resources.lake().meters(), () -> requireNonNull(flow).dispatcher());
        this.mailbox = new Mailbox(
                resources.turns(), this::afterRound, failure -> members.dismissAll(FutureChains.status(failure)));
        this.saver = new GroupSaver(topic, name, resources.saves(), mailbox);
        this.steps = new StepQueue(mailbox);
    }

    /** Completes once the member has been told that its stream is open. If this fails, it has been told nothing. */
    CompletableFuture<ConsumerGroup> join(GroupMember member, Start start, @Nullable Policy newPolicy) {
        return steps.add(() -> checkDeadLetterTopic(newPolicy)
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
        return flow != null
                ? CompletableFuture.completedFuture(true)
                : saver.load()
                        .thenApplyAsync(stored -> stored.map(this::install).isPresent(), mailbox);
    }

    /** Goes on in the mailbox if the group exists. */
    private <T> CompletableFuture<T> ifKnown(Supplier<CompletableFuture<T>> work) {
        return load().thenComposeAsync(
                        known -> {
                            if (!known) {
                                throw topic.refusal(Status.NOT_FOUND, "has no group " + saver.quotedName());
                            }
                            return work.get();
                        },
                        mailbox);
    }

    private CompletableFuture<Boolean> adopt(@Nullable Policy newPolicy) {
        if (newPolicy != null && !newPolicy.equals(policy)) {
            policy = newPolicy;
            saver.markChanged();
            return save();
        }
        return CompletableFuture.completedFuture(true);
    }

    private CompletableFuture<Boolean> create(Start start, @Nullable Policy newPolicy) {
        return saver.create(start, newPolicy == null ? Policy.NONE : newPolicy)
                .thenApplyAsync(this::install, mailbox)
                .thenApply(state -> false);
    }

    private GroupState install(GroupState state) {
        if (flow != null) {
            Dispatcher old = flow.dispatcher();
            members.all().forEach(member -> old.takeBack(member, false));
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
                    saver.markChanged();
                },
                mailbox);
        flow = new Flow(fetcher, new Dispatcher(fetcher, members.all(), () -> policy, deadLetters::add), deadLetters);
        return state;
    }

    private ConsumerGroup admit(GroupMember member, boolean resumed) {
        if (ended != null) {
            throw ended.asRuntimeException();
        }
        members.admit(member, state().positions(), resumed);
        return this;
    }

    /** Completes with the new positions, once they are saved. */
    CompletableFuture<List<Long>> reset(Start start) {
        return steps.add(() -> ifKnown(() -> saver.move(state(), start))
                .thenApplyAsync(moved -> install(moved).positions(), mailbox));
    }

    /** Completes once the lake has forgotten the group. */
    CompletableFuture<Boolean> forget() {
        return steps.add(() -> ifKnown(() -> {
            if (!members.isEmpty()) {
                throw topic.refusal(
                        Status.FAILED_PRECONDITION, "has members in group " + saver.quotedName() + "; stop them first");
            }
            requireNonNull(flow).fetcher().close();
            flow = null;
            policy = Policy.NONE;
            return saver.delete();
        }));
    }

    void answer(GroupMember member, SubscribeRequest request) {
        mailbox.execute(() -> {
            if (flow == null || !members.all().contains(member)) {
                return;
            }
            answered = true;
            saver.markChanged();
            try {
                apply(member, request, flow.dispatcher());
                member.sender.requestNext();
            } catch (IllegalArgumentException e) {
                members.dismiss(member, FutureChains.status(e));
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
            if (members.remove(member, false)) {
                FutureChains.always(
                        steps.add(this::save),
                        failure -> member.sender.close(failure == null ? Status.OK : FutureChains.status(failure)));
            }
        });
    }

    /** For a member whose stream broke. */
    void drop(GroupMember member) {
        mailbox.execute(() -> {
            if (members.remove(member, true)) {
                saver.markChanged();
            }
        });
    }

    /** Ends every stream at once, and completes when the group is saved. */
    CompletableFuture<?> end(Status status) {
        mailbox.execute(() -> {
            ended = status;
            saver.stopWarning();
            members.dismissAll(status);
        });
        return steps.add(this::save);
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
            if (current.dispatcher().dispatch(tick)) {
                saver.markChanged();
            }
            if (target != null) {
                current.deadLetters().publish(target);
            }
            if (tick) {
                tidy(current);
            }
        }
        if (members.isEmpty() && isSettled() && topic.retire(this, steps::isEmpty) && current != null) {
            current.fetcher().close();
            flow = null;
        }
    }

    private void tidy(Flow current) {
        if (!answered && resources.isTight() && members.all().stream().noneMatch(GroupMember::hasRoom)) {
            current.fetcher().dropFetched();
        }
        answered = false;
        if (saver.isDue() && steps.isEmpty()) {
            FutureChains.always(steps.add(this::save), failure -> {});
        }
    }

    private boolean isSettled() {
        return ended != null
                || flow == null
                || !(isUnsaved() || flow.deadLetters().isPublishing());
    }

    private boolean isUnsaved() {
        return flow != null && saver.hasChanges();
    }

    /** Only within a step. */
    private CompletableFuture<Boolean> save() {
        return isUnsaved() ? saver.save(state()) : CompletableFuture.completedFuture(true);
    }

    private GroupState state() {
        return new GroupState(name, policy, requireNonNull(flow).fetcher().progress());
    }

    /** What a reset replaces. */
    private record Flow(GroupFetcher fetcher, Dispatcher dispatcher, DeadLetters deadLetters) {}

    private final class Reads implements GroupFetcher.Listener {
        @Override
        public void removed(SegmentRange range) {
            // With nobody to tell, the position stays, and the next member to join is told.
            if (!members.isEmpty()) {
                members.all().forEach(member -> member.sender.lost(range));
                requireNonNull(flow).fetcher().skip(range);
                saver.markChanged();
            }
        }

        @Override
        public void passedBlanks() {
            saver.markChanged();
        }

        @Override
        public void unreadable(Throwable failure) {
            members.dismissAll(FutureChains.status(failure));
        }
    }
}
