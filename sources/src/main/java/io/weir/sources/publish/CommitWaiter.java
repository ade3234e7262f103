package io.weir.sources.publish;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.v1.AwaitCommitRequest;
import io.weir.api.v1.AwaitCommitResponse;
import io.weir.api.v1.TopicServiceGrpc;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.log.LogMark;
import io.weir.lake.owner.RefusedException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Answers AwaitCommit. The committer may be on another machine, so its progress is read from the lake. */
final class CommitWaiter extends TopicServiceGrpc.TopicServiceImplBase {
    private static final Duration INTERVAL = Duration.ofMillis(200);

    /** A hold is rare, and looking for one takes two more requests of the store. */
    private static final int LOOKS_PER_HOLD_LOOK = 5;

    private final PublishContext publishing;

    CommitWaiter(PublishContext publishing) {
        this.publishing = publishing;
    }

    @Override
    public void awaitCommit(AwaitCommitRequest request, StreamObserver<AwaitCommitResponse> response) {
        ServerCallStreamObserver<AwaitCommitResponse> call = (ServerCallStreamObserver<AwaitCommitResponse>) response;
        call.setOnCancelHandler(() -> {});
        try {
            LogMark head = publishing.owner(request.getTopic()).head().mark();
            publishing.lookups().execute(() -> look(request.getTopic(), head, call, 0));
        } catch (RefusedException e) {
            call.onError(GrpcStatuses.of(e).asException());
        }
    }

    private void look(String topic, LogMark head, ServerCallStreamObserver<AwaitCommitResponse> call, long looks) {
        try {
            Decisions decisions = publishing.lake().decisions(topic);
            Decision last = decisions.last().orElseThrow();
            if (decisions.covers(last, head)) {
                call.onNext(AwaitCommitResponse.newBuilder()
                        .setCommit(last.commit())
                        .addAllNextOffsets(last.nextOffsets())
                        .build());
                call.onCompleted();
                return;
            }
            Optional<Hold> hold = looks % LOOKS_PER_HOLD_LOOK == 0 ? decisions.holdBefore(head) : Optional.empty();
            if (hold.isPresent()) {
                throw new RefusedException(
                        RefusedException.Reason.CONFLICT, hold.get().describe(topic));
            }
            if (!call.isCancelled()) {
                publishing.lookups().schedule(INTERVAL, () -> look(topic, head, call, looks + 1));
            }
        } catch (IOException | RefusedException e) {
            call.onError(GrpcStatuses.of(RefusedException.of(e)).asException());
        }
    }
}
