package io.weir.server.upkeep;

import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.v1.BackfillRequest;
import io.weir.api.v1.BackfillResponse;
import io.weir.api.v1.CompactRequest;
import io.weir.api.v1.CompactResponse;
import io.weir.api.v1.DropRequest;
import io.weir.api.v1.DropResponse;
import io.weir.api.v1.EraseRequest;
import io.weir.api.v1.EraseResponse;
import io.weir.api.v1.UpkeepServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.log.LogMark;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.task.Scheduler;
import io.weir.server.kafka.group.CoordinatorClient;
import io.weir.sinks.delivery.DeliveryService;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.UpkeepScheduler;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.compaction.Compactor;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** Runs each backfill, compaction, erasure and drop on a thread of its own, for as long as its caller waits. */
public final class UpkeepService extends UpkeepServiceGrpc.UpkeepServiceImplBase {
    private static final int MAX_CALLS = 64;
    private static final int BACKFILLS_AT_ONCE = 2;

    private final Lake lake;
    private final Function<String, CompletableFuture<TopicUpkeep>> topics;
    private final UpkeepScheduler scheduler;
    private final DeliveryService deliveries;
    private final CoordinatorClient kafkaGroups;
    private final Executor threads = Scheduler.threads("weir-upkeep-call");
    private final Semaphore calls = new Semaphore(MAX_CALLS);
    private final Semaphore backfills = new Semaphore(BACKFILLS_AT_ONCE);

    public UpkeepService(
            Lake lake,
            OwnerLookup owners,
            UpkeepScheduler upkeepScheduler,
            DeliveryService deliveries,
            CoordinatorClient kafkaGroups) {
        this.kafkaGroups = kafkaGroups;
        this.lake = lake;
        this.topics = topic -> owners.owner(topic).thenApply(upkeepScheduler::upkeepOf);
        this.scheduler = upkeepScheduler;
        this.deliveries = deliveries;
    }

    @Override
    public void backfill(BackfillRequest request, StreamObserver<BackfillResponse> responses) {
        serve(request.getTopic(), responses, call -> backfill(request, call));
    }

    private BackfillResponse backfill(BackfillRequest request, UpkeepCall<BackfillResponse> call)
            throws IOException, RefusedException {
        int version = call.topic.declared(request.getView()).version();
        while (!backfills.tryAcquire()) {
            call.pause();
        }
        try {
            Backfill.Result result = call.topic.backfill(request.getView(), progress -> {
                call.checkAlive();
                call.sendIfDue(() -> message(version, progress).build());
            });
            return message(version, result.progress())
                    .setFailed(result.failed())
                    .setFirstFailure(Objects.requireNonNullElse(result.firstFailure(), ""))
                    .setGone(result.gone())
                    .build();
        } finally {
            backfills.release();
        }
    }

    private static BackfillResponse.Builder message(int version, Backfill.Progress progress) {
        return BackfillResponse.newBuilder()
                .setVersion(version)
                .setTotal(progress.total())
                .setRead(progress.read())
                .setCommitted(progress.committed());
    }

    @Override
    public void compact(CompactRequest request, StreamObserver<CompactResponse> response) {
        serve(request.getTopic(), response, call -> {
            Compactor.Round all = scheduler.compact(call.topic, call::checkAlive);
            return CompactResponse.newBuilder()
                    .setFilesRead(all.filesRead())
                    .setFilesWritten(all.filesWritten())
                    .setDamagedFiles(lake.decisions(request.getTopic())
                            .last()
                            .orElseThrow()
                            .damage()
                            .size())
                    .build();
        });
    }

    @Override
    public void erase(EraseRequest request, StreamObserver<EraseResponse> responses) {
        serve(request.getTopic(), responses, call -> new EraseCall(call).run(request));
    }

    @Override
    public void drop(DropRequest request, StreamObserver<DropResponse> response) {
        serve(
                request.getTopic(),
                response,
                call -> DropResponse.newBuilder().setFiles(drop(request, call)).build());
    }

    private long drop(DropRequest request, UpkeepCall<DropResponse> call) throws IOException, RefusedException {
        if (request.hasView()) {
            return call.topic.dropView(
                    request.getView().getName(), request.getView().getVersion());
        }
        if (!request.getGroup().isEmpty()) {
            dropGroup(request.getTopic(), request.getGroup());
            return 0;
        }
        if (!request.getEverything() && !request.getRemove()) {
            throw new RefusedException(RefusedException.Reason.INVALID, "a drop must say what to drop");
        }
        if (request.getEverything()) {
            awaitCommit(request.getTopic(), call);
        }
        for (GroupState group :
                GroupStore.ofTopic(lake.store(), request.getTopic()).list()) {
            deliveries.dropGroup(request.getTopic(), group.name()).join();
        }
        kafkaGroups.dropAll(request.getTopic());
        return call.topic.dropFiles()
                + (request.getRemove() ? call.topic.owner().remove() : 0);
    }

    /** The topic's own group of that name, or else Kafka's. */
    private void dropGroup(String topic, String group) throws IOException {
        try {
            deliveries.dropGroup(topic, group).join();
        } catch (CompletionException e) {
            if (Status.fromThrowable(e).getCode() != Status.Code.NOT_FOUND || !kafkaGroups.drop(topic, group)) {
                throw e;
            }
        }
    }

    /** Else what is acknowledged and still in the log would land after the drop. */
    private void awaitCommit(String topic, UpkeepCall<?> call) throws IOException, RefusedException {
        LogMark end = call.topic.owner().head().mark();
        Decisions decisions = lake.decisions(topic);
        while (!decisions.covers(decisions.last().orElseThrow(), end)) {
            Optional<Hold> hold = decisions.holdBefore(end);
            if (hold.isPresent()) {
                throw new RefusedException(
                        RefusedException.Reason.CONFLICT, hold.get().describe(topic));
            }
            call.pause();
        }
    }

    private <A> void serve(String topic, StreamObserver<A> observer, Work<A> work) {
        ServerCallStreamObserver<A> responses = (ServerCallStreamObserver<A>) observer;
        // With a handler, sending to a caller that has gone is no error.
        responses.setOnCancelHandler(() -> {});
        if (!calls.tryAcquire()) {
            responses.onError(Status.UNAVAILABLE
                    .withDescription(MAX_CALLS + " backfills, compactions, erasures and drops are under way or waiting")
                    .asException());
            return;
        }
        // Forked, so that only the work itself decides what a cancel ends.
        Context.current().fork().fixedContextExecutor(threads).execute(() -> {
            TopicUpkeep upkeep = null;
            try {
                upkeep = topics.apply(topic).join();
                responses.onNext(work.run(new UpkeepCall<>(upkeep, responses)));
                responses.onCompleted();
            } catch (IOException | RefusedException | RuntimeException | OutOfMemoryError e) {
                if (upkeep != null) {
                    upkeep.settle();
                }
                responses.onError(OwnerCalls.status(topic, e).asException());
            } finally {
                calls.release();
            }
        });
    }

    private interface Work<A> {
        /** Returns the last response. */
        A run(UpkeepCall<A> call) throws IOException, RefusedException;
    }
}
