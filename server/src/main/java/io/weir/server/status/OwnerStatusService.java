package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.GetPulseRequest;
import io.weir.api.relay.GetPulseResponse;
import io.weir.api.relay.PulseServiceGrpc;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.metrics.Meters;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Scheduler;
import io.weir.server.routing.TopicDirectory;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.UpkeepScheduler;
import io.weir.upkeep.complete.Completeness;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Takes the {@link OwnerStatus} of topics, wherever they are owned, and answers other doors for those owned here. */
final class OwnerStatusService extends PulseServiceGrpc.PulseServiceImplBase {
    /** For each report, since the lake may be asked for the way of each. */
    private static final int CALLS_AT_ONCE = 32;

    /** For the part that takes reading, so that the rest is told though the lake hangs. */
    private static final long COMPLETENESS_MILLIS = 1000;

    private final TopicDirectory directory;
    private final Meters meters;
    private final UpkeepScheduler upkeep;
    private final Channel owners;
    private final Executor reads = Scheduler.threads("weir-completeness", CALLS_AT_ONCE);
    private final Map<TopicOwner, BackgroundLookup<Completeness>> lookups = new ConcurrentHashMap<>();

    /** Calls through {@code owners} must carry the rights of whoever asks for the report. */
    OwnerStatusService(TopicDirectory directory, Meters meters, UpkeepScheduler upkeep, Channel owners) {
        this.upkeep = upkeep;
        this.directory = directory;
        this.meters = meters;
        this.owners = owners;
    }

    List<String> ownedHere() {
        return directory.topicsHere();
    }

    void take(List<TopicDiagnosis> topics, Deadline deadline) {
        Semaphore calls = new Semaphore(CALLS_AT_ONCE);
        List<CompletableFuture<OwnerStatus>> ownerStatuses = new ArrayList<>();
        for (TopicDiagnosis topic : topics) {
            ownerStatuses.add(local(topic.topic).orElseGet(() -> remote(topic.topic, calls, deadline)));
        }
        for (int index = 0; index < topics.size(); index++) {
            TopicDiagnosis topic = topics.get(index);
            Deadline.Answer<OwnerStatus> answer = deadline.await(ownerStatuses.get(index));
            topic.ownerStatus = answer.value();
            if (answer.failure() != null) {
                topic.failures.add(new StatusReport.Problem(
                        StatusReport.Kind.OWNER, "no owner takes its messages: " + answer.failure()));
            }
            if (answer.damage()) {
                topic.failures.add(answer.problem(StatusReport.Kind.OWNER, "it is closed"));
            }
        }
    }

    private Optional<CompletableFuture<OwnerStatus>> local(String topic) {
        return directory.ownerHere(topic).map(owner -> {
            BackgroundLookup<Completeness> lookup = lookups.computeIfAbsent(owner, this::lookupOf);

            return lookup.ask()
                    .copy()
                    .orTimeout(COMPLETENESS_MILLIS, TimeUnit.MILLISECONDS)
                    .handle((fresh, late) -> OwnerStatus.of(owner, meters, lookup.latest()));
        });
    }

    private BackgroundLookup<Completeness> lookupOf(TopicOwner owner) {
        var unused = owner.ended().thenRunAsync(() -> lookups.remove(owner), reads);
        TopicUpkeep topic = upkeep.upkeepOf(owner);
        return new BackgroundLookup<>(
                reads, () -> topic.completeness(topic.tables().active(), Instant.EPOCH));
    }

    private CompletableFuture<OwnerStatus> remote(String topic, Semaphore calls, Deadline deadline) {
        // Each call has a deadline, so this wait has one too.
        calls.acquireUninterruptibly();
        CompletableFuture<OwnerStatus> ownerStatus = new CompletableFuture<>();
        PulseServiceGrpc.newStub(owners)
                .withDeadlineAfter(deadline.nanosLeft(), TimeUnit.NANOSECONDS)
                .getPulse(GetPulseRequest.newBuilder().setTopic(topic).build(), new StreamObserver<>() {
                    @Override
                    public void onNext(GetPulseResponse response) {
                        try {
                            ownerStatus.complete(JsonRecords.decode(
                                    "the owner's answer", response.getJson().getBytes(UTF_8), OwnerStatus.class));
                        } catch (IOException e) {
                            ownerStatus.completeExceptionally(e);
                        }
                    }

                    @Override
                    public void onError(Throwable failure) {
                        calls.release();
                        Status status = Status.fromThrowable(failure);
                        boolean late = status.getCode() == Status.Code.DEADLINE_EXCEEDED;
                        ownerStatus.completeExceptionally(new RefusedException(
                                status.getCode() == Status.Code.DATA_LOSS
                                        ? RefusedException.Reason.DAMAGED
                                        : RefusedException.Reason.UNAVAILABLE,
                                late ? deadline.expired() : String.valueOf(status.getDescription())));
                    }

                    @Override
                    public void onCompleted() {
                        calls.release();
                    }
                });
        return ownerStatus;
    }

    @Override
    public void getPulse(GetPulseRequest request, StreamObserver<GetPulseResponse> response) {
        Optional<CompletableFuture<OwnerStatus>> ownerStatus = local(request.getTopic());
        if (ownerStatus.isEmpty()) {
            response.onError(
                    Status.UNAVAILABLE.withDescription("the job is restarting").asException());
            return;
        }
        // With a handler, sending to a caller that has gone is no error.
        ((ServerCallStreamObserver<GetPulseResponse>) response).setOnCancelHandler(() -> {});
        var unused = ownerStatus.get().thenAccept(status -> {
            response.onNext(GetPulseResponse.newBuilder()
                    .setJson(new String(JsonRecords.encode(status), UTF_8))
                    .build());
            response.onCompleted();
        });
    }
}
