package io.weir.server.auth;

import static java.util.Objects.requireNonNull;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.health.v1.HealthGrpc;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Stands before every gRPC service: it refuses a call with no valid token, and bounds the number of open calls. */
public final class AdmissionInterceptor implements ServerInterceptor {
    private static final int MAX_CALLS = 10_000;
    private static final Context.Key<Authenticator.Caller> CALLER = Context.key("weir-caller");
    private static final Context.Key<String> AUTHORIZATION = Context.key("weir-authorization");

    private final Authenticator access;
    private final Semaphore calls = new Semaphore(MAX_CALLS);

    /** An idle Kafka consumer has one for each topic, so they must not use up the others. A fetch without one ends at its time. */
    private final Semaphore waits = new Semaphore(MAX_CALLS);

    public AdmissionInterceptor(Authenticator access) {
        this.access = access;
    }

    /** Who made the call that this thread is serving. */
    public static Authenticator.Caller caller() {
        return requireNonNull(CALLER.get(), "no call is being served");
    }

    /** The context of a request that did not come as a gRPC call, in which it is served as one. */
    public static Context contextOf(Context parent, Authenticator.Caller caller, @Nullable String header) {
        return parent.withValues(CALLER, caller, AUTHORIZATION, header);
    }

    /** Gives each outgoing call the token of the call that its thread is serving, and no rights beyond that. */
    public static ClientInterceptor asCaller() {
        return new ClientInterceptor() {
            @Override
            public <Q, A> ClientCall<Q, A> interceptCall(
                    MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
                String header = AUTHORIZATION.get();
                return new ForwardingClientCall.SimpleForwardingClientCall<>(next.newCall(method, options)) {
                    @Override
                    public void start(Listener<A> listener, Metadata headers) {
                        if (header != null) {
                            headers.put(Authenticator.AUTHORIZATION, header);
                        }
                        super.start(listener, headers);
                    }
                };
            }
        };
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Context context = Context.current();
        Semaphore permits = "AwaitRecords".equals(call.getMethodDescriptor().getBareMethodName()) ? waits : calls;
        try {
            // Probes cannot hold secrets, and learn only that the process is up.
            if (!HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName())) {
                String header = headers.get(Authenticator.AUTHORIZATION);
                context = context.withValues(CALLER, access.caller(header), AUTHORIZATION, header);
            }
            if (!permits.tryAcquire()) {
                throw Status.UNAVAILABLE
                        .withDescription("this front door has " + MAX_CALLS + " open calls, and takes no more")
                        .asException();
            }
        } catch (StatusException e) {
            call.close(e.getStatus(), new Metadata());
            return new ServerCall.Listener<>() {};
        }
        // A call's context is cancelled however the call ends.
        context.addListener(ended -> permits.release(), Runnable::run);
        Authenticator.Caller caller = CALLER.get(context);
        if (caller == null || call.getMethodDescriptor().getType() != MethodDescriptor.MethodType.BIDI_STREAMING) {
            return Contexts.interceptCall(context, call, headers, next);
        }
        RevocableCall<Q, A> stream = new RevocableCall<>(call);
        String header = AUTHORIZATION.get(context);
        Runnable check = () -> {
            if (!access.stillIs(caller, header)) {
                stream.revoke();
            }
        };
        access.watchers().add(check);
        context.addListener(ended -> access.watchers().remove(check), Runnable::run);
        check.run();
        return stream.listenWith(Contexts.interceptCall(context, stream, headers, next));
    }
}
