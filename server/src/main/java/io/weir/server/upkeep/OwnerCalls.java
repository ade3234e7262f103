package io.weir.server.upkeep;

import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.ReloadRequest;
import io.weir.api.relay.ReloadResponse;
import io.weir.api.relay.ReloadServiceGrpc;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.task.Scheduler;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.UpkeepScheduler;
import java.io.IOException;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs short calls that read the lake at a topic's owner, away from gRPC's threads. The door bounds how many wait. */
public final class OwnerCalls {
    private static final Logger LOG = LoggerFactory.getLogger(OwnerCalls.class);
    private static final int THREADS = 16;

    private final OwnerLookup owners;
    private final UpkeepScheduler scheduler;
    private final Executor threads = Scheduler.threads("weir-owner-call", THREADS);

    public OwnerCalls(OwnerLookup owners, UpkeepScheduler scheduler) {
        this.owners = owners;
        this.scheduler = scheduler;
    }

    public <A> void serve(String topic, StreamObserver<A> observer, Work<A> work) {
        ServerCallStreamObserver<A> response = (ServerCallStreamObserver<A>) observer;
        // With a handler, sending to a caller that has gone is no error.
        response.setOnCancelHandler(() -> {});
        threads.execute(() -> {
            try {
                if (!response.isCancelled()) {
                    response.onNext(
                            work.run(scheduler.upkeepOf(owners.owner(topic).join())));
                    response.onCompleted();
                }
            } catch (IOException | RefusedException | RuntimeException | OutOfMemoryError e) {
                response.onError(status(topic, e).asException());
            }
        });
    }

    /** For the door that applies a file. */
    public ServerServiceDefinition reloadService() {
        return new ReloadServiceGrpc.ReloadServiceImplBase() {
            @Override
            public void reload(ReloadRequest request, StreamObserver<ReloadResponse> response) {
                serve(request.getTopic(), response, topic -> {
                    topic.adopt();
                    return ReloadResponse.getDefaultInstance();
                });
            }
        }.bindService();
    }

    static Status status(String topic, Throwable failure) {
        return GrpcStatuses.of(failure, bug -> {
            // Not INTERNAL, which clients take for a broken connection and try again.
            LOG.error("The upkeep of topic {} failed", topic, bug);
            return Status.FAILED_PRECONDITION.withDescription("unexpected error: " + bug);
        });
    }

    /** Gives the answer. */
    public interface Work<A> {
        A run(TopicUpkeep topic) throws IOException, RefusedException;
    }
}
