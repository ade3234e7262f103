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
import io.weir.lake.metrics.MetricSample;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.server.door.FrontDoor;
import io.weir.server.http.HttpPage;
import io.weir.server.http.HttpReply;
import io.weir.server.routing.NodeRole;
import io.weir.server.transport.HostPort;
import io.weir.upkeep.UpkeepScheduler;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** One front door's status and metrics, in each form in which they are asked for. */
public final class StatusEndpoints {
    private final Lake lake;
    private final FrontDoor door;
    private final NodeRole role;
    private final OwnerStatusService ownerStatuses;
    private final StatusCollector collector;

    public StatusEndpoints(Lake lake, StatusSettings settings, FrontDoor door, NodeRole role, UpkeepScheduler upkeep) {
        this.lake = lake;
        this.door = door;
        this.role = role;
        this.ownerStatuses = new OwnerStatusService(door.directory(), lake.meters(), upkeep, door.asCaller());
        this.collector = new StatusCollector(lake, settings, ownerStatuses);
    }

    /** To be routed to each topic's owner. */
    public ServerServiceDefinition ownerStatusService() {
        return ownerStatuses.bindService();
    }

    /** For {@code weir status}, at any door. */
    public ServerServiceDefinition statusService() {
        return new StatusServiceGrpc.StatusServiceImplBase() {
            @Override
            public void getStatus(GetStatusRequest request, StreamObserver<GetStatusResponse> response) {
                String json =
                        observe(AdmissionInterceptor.caller(), true).report().toJson();
                response.onNext(GetStatusResponse.newBuilder().setJson(json).build());
                response.onCompleted();
            }
        }.bindService();
    }

    /** These pages, and the others that are given. */
    public Map<String, HttpPage> pagesWith(Map<String, HttpPage> others) throws IOException {
        Map<String, HttpPage> pages = new HashMap<>(others);
        pages.put(
                "/v1/status",
                exactly(caller ->
                        HttpReply.json(200, observe(caller, true).report().toJson())));
        pages.put("/metrics", exactly(this::metrics));
        pages.put("/", StaticFile.of("status.html", "text/html"));
        pages.put("/status.js", StaticFile.of("status.js", "text/javascript"));
        pages.put("/status.css", StaticFile.of("status.css", "text/css"));
        return pages;
    }

    private static HttpPage exactly(Function<Authenticator.Caller, HttpReply> page) {
        return (path, query, caller) ->
                path.isEmpty() ? page.apply(caller) : HttpReply.error(404, "there is no such route");
    }

    private HttpReply metrics(Authenticator.Caller caller) {
        Metrics metrics = new Metrics(observe(caller, false), lake.meters().commitTimes(caller::covers));
        return new HttpReply(200, Metrics.CONTENT_TYPE, metrics.text());
    }

    /** Every topic's series for Flink, but for commit times, which the committer's task offers. It blocks. */
    public List<MetricSample> samples() {
        Context job = door.jobContext();
        Context before = job.attach();
        try {
            return new Metrics(observe(AdmissionInterceptor.caller(), false), Map.of()).samples();
        } finally {
            job.detach(before);
        }
    }

    private StatusCollector.Observation observe(Authenticator.Caller caller, boolean withRejects) {
        StatusReport.Addresses addresses = new StatusReport.Addresses(
                role.name().toLowerCase(Locale.ROOT),
                door.grpcAddress().toString(),
                door.httpAddress().toString(),
                door.kafkaAddress().map(HostPort::toString).orElse(null));
        return collector.observe(
                addresses,
                caller::covers,
                topic -> caller.may(Right.SUBSCRIBE, topic) || caller.may(Right.ADMIN, topic),
                withRejects);
    }

    /** A part of the status page. It holds no data, so a browser may load it before it has a token. */
    private record StaticFile(HttpReply reply) implements HttpPage {
        static StaticFile of(String name, String type) throws IOException {
            try (InputStream in = requireNonNull(StatusEndpoints.class.getResourceAsStream(name))) {
                return new StaticFile(
                        new HttpReply(200, type + "; charset=utf-8", new String(in.readAllBytes(), UTF_8)));
            }
        }

        @Override
        public boolean needsToken() {
            return false;
        }

        @Override
        public HttpReply get(String path, Map<String, String> query, Authenticator.Caller caller) {
            return path.isEmpty() ? reply : HttpReply.error(404, "there is no such route");
        }
    }
}
