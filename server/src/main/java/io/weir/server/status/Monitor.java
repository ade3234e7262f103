package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.GetStatusRequest;
import io.weir.api.relay.GetStatusResponse;
import io.weir.api.relay.StatusServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.metrics.Sample;
import io.weir.server.auth.Access;
import io.weir.server.auth.Doorkeeper;
import io.weir.server.auth.Right;
import io.weir.server.door.FrontDoor;
import io.weir.server.http.Page;
import io.weir.server.http.Reply;
import io.weir.server.routing.Role;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** One front door's status and metrics, in each form in which they are asked for. */
public final class Monitor {
    private final Lake lake;
    private final FrontDoor door;
    private final Role role;
    private final Pulses pulses;
    private final Observer observer;

    public Monitor(Lake lake, StatusSettings settings, FrontDoor door, Role role) {
        this.lake = lake;
        this.door = door;
        this.role = role;
        this.pulses = new Pulses(door.directory(), lake.meters(), door.asCaller());
        this.observer = new Observer(lake, settings, pulses);
    }

    /** To be routed to each topic's owner. */
    public ServerServiceDefinition pulseService() {
        return pulses.bindService();
    }

    /** For {@code weir status}, at any door. */
    public ServerServiceDefinition statusService() {
        return new StatusServiceGrpc.StatusServiceImplBase() {
            @Override
            public void getStatus(GetStatusRequest request, StreamObserver<GetStatusResponse> response) {
                String json = observe(Doorkeeper.caller(), true).report().toJson();
                response.onNext(GetStatusResponse.newBuilder().setJson(json).build());
                response.onCompleted();
            }
        }.bindService();
    }

    /** These pages, and the others that are given. */
    public Map<String, Page> pagesWith(Map<String, Page> others) throws IOException {
        Map<String, Page> pages = new HashMap<>(others);
        pages.put(
                "/v1/status",
                exactly(caller -> Reply.json(200, observe(caller, true).report().toJson())));
        pages.put("/metrics", exactly(this::metrics));
        pages.put("/", StaticFile.of("status.html", "text/html"));
        pages.put("/status.js", StaticFile.of("status.js", "text/javascript"));
        pages.put("/status.css", StaticFile.of("status.css", "text/css"));
        return pages;
    }

    private static Page exactly(Function<Access.Caller, Reply> page) {
        return (path, query, caller) ->
                path.isEmpty() ? page.apply(caller) : Reply.error(404, "there is no such route");
    }

    private Reply metrics(Access.Caller caller) {
        Metrics metrics = new Metrics(observe(caller, false), lake.meters().commitSamples(caller::covers));
        return new Reply(200, Metrics.CONTENT_TYPE, metrics.text());
    }

    /** Every topic's series for Flink, but for commit times, which the committer's task offers. It blocks. */
    public List<Sample> samples() {
        Context job = door.jobContext();
        Context before = job.attach();
        try {
            return new Metrics(observe(Doorkeeper.caller(), false), List.of()).samples();
        } finally {
            job.detach(before);
        }
    }

    private Observer.Observation observe(Access.Caller caller, boolean withRejects) {
        Report.Addresses addresses = new Report.Addresses(
                role.name().toLowerCase(Locale.ROOT),
                door.grpcAddress().toString(),
                door.httpAddress().toString());
        return observer.observe(
                addresses,
                caller::covers,
                topic -> caller.may(Right.SUBSCRIBE, topic) || caller.may(Right.ADMIN, topic),
                withRejects);
    }

    /** A part of the status page. It holds no data, so a browser may load it before it has a token. */
    private record StaticFile(Reply reply) implements Page {
        static StaticFile of(String name, String type) throws IOException {
            try (InputStream in = requireNonNull(Monitor.class.getResourceAsStream(name))) {
                return new StaticFile(new Reply(200, type + "; charset=utf-8", new String(in.readAllBytes(), UTF_8)));
            }
        }

        @Override
        public boolean needsToken() {
            return false;
        }

        @Override
        public Reply get(String path, Map<String, String> query, Access.Caller caller) {
            return path.isEmpty() ? reply : Reply.error(404, "there is no such route");
        }
    }
}
