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

/** Takes the calls of a service that any door of the job can answer, and an agent cannot. It may block. */
public record EntranceRelay(Store store, String doorId, NodeRole role, RelayChannels relays)
        implements ServerInterceptor {
    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        String meantFor = headers.get(Router.DOOR);
        String problem = "the job is starting, restarting or stopped";
        try {
            if (meantFor == null || meantFor.equals(doorId)) {
                if (role != NodeRole.AGENT) {
                    return next.startCall(call, headers);
                }
                Optional<NodeAddress> entrance = NodeAddress.entrance(store);
                if (entrance.isPresent()) {
                    return relays.relay(call, headers, "the job", entrance.get(), () -> {});
                }
            }
        } catch (IOException e) {
            problem = "cannot read the lake: " + FailureText.of(e);
        }
        call.close(Status.UNAVAILABLE.withDescription(problem), new Metadata());
        return new ServerCall.Listener<>() {};
    }
}
