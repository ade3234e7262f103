package io.weir.server.routing;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.weir.lake.error.FailureText;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Passes the calls of a service that this door cannot answer to the job's entrance. It may block. */
public final class EntranceRelay implements ServerInterceptor {
    private static final long REMEMBER_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Store store;
    private final String doorId;
    private final boolean answers;
    private final RelayChannels relays;
    private volatile @Nullable Reading latest;

    /** @param answers whether this door answers also if it is not the entrance */
    public EntranceRelay(Store store, String doorId, boolean answers, RelayChannels relays) {
        this.store = store;
        this.doorId = doorId;
        this.answers = answers;
        this.relays = relays;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        String meantFor = headers.get(Router.DOOR);
        String problem = "the job is starting, restarting or stopped";
        try {
            if (meantFor == null || meantFor.equals(doorId)) {
                Optional<NodeAddress> entrance = answers ? Optional.empty() : entrance();
                if (answers || entrance.filter(door -> door.id().equals(doorId)).isPresent()) {
                    return next.startCall(call, headers);
                }
                if (entrance.isPresent() && meantFor == null) {
                    return relays.relay(call, headers, "the job", entrance.get(), () -> latest = null);
                }
            }
        } catch (IOException e) {
            problem = "cannot read the lake: " + FailureText.of(e);
        }
        call.close(Status.UNAVAILABLE.withDescription(problem), new Metadata());
        return new ServerCall.Listener<>() {};
    }

    private Optional<NodeAddress> entrance() throws IOException {
        Reading known = latest;
        if (known == null || System.nanoTime() - known.atNanos() > REMEMBER_NANOS) {
            known = new Reading(System.nanoTime(), NodeAddress.entrance(store));
            latest = known;
        }
        return known.entrance();
    }

    private record Reading(long atNanos, Optional<NodeAddress> entrance) {}
}
