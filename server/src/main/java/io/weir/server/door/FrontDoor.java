package io.weir.server.door;

import static java.util.Objects.requireNonNull;

import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Context;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.Scheduler;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.AuthSettings;
import io.weir.server.auth.Authenticator;
import io.weir.server.http.HttpEndpoint;
import io.weir.server.http.HttpPage;
import io.weir.server.kafka.KafkaBackend;
import io.weir.server.kafka.KafkaEndpoint;
import io.weir.server.kafka.KafkaSettings;
import io.weir.server.routing.EntranceRelay;
import io.weir.server.routing.NodeRole;
import io.weir.server.routing.RelayChannels;
import io.weir.server.routing.Router;
import io.weir.server.routing.TopicCreator;
import io.weir.server.routing.TopicDirectory;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.ServerIdentity;
import io.weir.sources.flink.ReaderHost;
import io.weir.sources.publish.PublishContext;
import io.weir.sources.registry.Registries;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wires one JVM's ports to its services. Whatever a request's protocol, it becomes a gRPC call that names a topic, and the
 * {@link Router} takes that to the topic's owner.
 */
public final class FrontDoor implements ReaderHost, AutoCloseable {
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);
    private static final int LOOKUP_THREADS = 32;

    private final String id = UUID.randomUUID().toString();
    private final Lake lake;
    private final DoorSettings settings;
    private final Authenticator access;
    private final @Nullable ServerIdentity identity;
    private final TopicCreator creator;
    private final TopicDirectory directory;
    private final RelayChannels relays;
    private final ManagedChannel loopback;
    private final Deque<Runnable> closers = new ArrayDeque<>();

    private final GrpcEndpoint grpcEndpoint;
    private final PublishContext publishing;

    private @Nullable HttpEndpoint httpEndpoint;
    private @Nullable KafkaEndpoint kafkaEndpoint;
    private @Nullable HostPort kafka;
    private HostPort grpc;
    private HostPort http;

    /** Listens on nothing until {@link #open}. */
    public FrontDoor(Lake lake, DoorSettings settings, ServerIdentity.Peers peers) throws IOException {
        this.lake = lake;
        this.settings = settings;
        this.grpc = settings.grpc();
        this.http = settings.http();
        this.access = new Authenticator(settings.withJobToken(settings.auth()));
        this.identity = settings.tls() == null ? null : new ServerIdentity(settings.tls(), peers);
        this.creator = new TopicCreator(
                lake,
                settings.role(),
                settings.createTopics(),
                settings.declaredTopics(),
                settings.limits().topics());
        this.directory = new TopicDirectory(lake, creator, id, settings.role());
        this.grpcEndpoint = new GrpcEndpoint(access);
        this.publishing = new PublishContext(
                lake,
                directory,
                settings.limits(),
                grpcEndpoint.calls(),
                Scheduler.threads("weir-lookup", LOOKUP_THREADS),
                new Registries(lake.store(), settings.registry()));
        this.relays = new RelayChannels(
                identity == null ? InsecureChannelCredentials.create() : identity.peers(),
                settings.role(),
                grpcEndpoint.network());
        this.loopback = InProcessChannelBuilder.forName(id)
                .executor(Scheduler.threads("weir-loopback"))
                .disableRetry()
                .build();
        closers.push(grpcEndpoint::close);
        closers.push(relays::close);
        closers.push(loopback::shutdownNow);
        closers.push(grpcEndpoint::stopServing);
    }

    @Override
    public TopicDirectory directory() {
        return directory;
    }

    public TopicCreator creator() {
        return creator;
    }

    /** Ends the streams whose tokens have other rights by them, or none. */
    public void useTokens(AuthSettings tokens) {
        access.use(settings.withJobToken(tokens));
    }

    public void renewCertificate(ServerIdentity.Announcer announcer) throws IOException {
        if (identity != null) {
            identity.renew(announcer);
        }
    }

    /** A local service that an agent passes on to the job. */
    public ServerServiceDefinition atJob(ServerServiceDefinition service) {
        return ServerInterceptors.intercept(
                service, new EntranceRelay(lake.store(), id, settings.role() != NodeRole.AGENT, relays));
    }

    /** A local service that only one door of the job answers. */
    public ServerServiceDefinition atEntrance(ServerServiceDefinition service) {
        return ServerInterceptors.intercept(
                service, new EntranceRelay(lake.store(), id, settings.role() == NodeRole.EMBEDDED, relays));
    }

    public PublishContext publishing() {
        return publishing;
    }

    /** The routed services, with the right to publish to any topic. */
    public Channel asJob() {
        Metadata headers = new Metadata();
        headers.put(Authenticator.AUTHORIZATION, Authenticator.header(settings.jobSecret()));
        return ClientInterceptors.intercept(loopback, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    /** A context in which {@link #asCaller} has the rights of {@link #asJob}. */
    public Context jobContext() {
        return AdmissionInterceptor.contextOf(
                Context.ROOT,
                new Authenticator.Caller(settings.jobToken()),
                Authenticator.header(settings.jobSecret()));
    }

    /** The routed services, with the rights of the gRPC call in whose context each call is made. */
    public Channel asCaller() {
        return ClientInterceptors.intercept(loopback, AdmissionInterceptor.asCaller());
    }

    /**
     * Starts serving.
     *
     * @param routed more services that run at a topic's owner; each call's first request has a field {@code topic}
     * @param local services that run at any door, and may block
     * @param pages more of HTTP, by path
     */
    public void open(
            List<ServerServiceDefinition> routed, List<ServerServiceDefinition> local, Map<String, HttpPage> pages)
            throws IOException {
        Limits limits = settings.limits();
        PublishContext.Services publishers = publishing.services(topic -> creator.require(topic, true), asCaller());
        Router router = new Router(
                id,
                directory,
                access,
                relays,
                grpcEndpoint.calls(),
                settings.createTopics() ? publishers.forNewTopics() : null);
        List<ServerServiceDefinition> services = Stream.concat(publishers.atOwner().stream(), routed.stream())
                .map(router::route)
                .toList();
        grpcEndpoint.serveInProcess(id, services, local);
        grpc = listen(
                "grpc",
                grpc,
                address -> grpcEndpoint.listen(
                        address, identity, limits.requestBytes(), lake.memory().heapBytes(), services, local));
        http = listen("http", http, address -> {
            HttpEndpoint door = new HttpEndpoint(
                    address,
                    identity == null ? null : identity.context(),
                    access,
                    loopback,
                    limits,
                    settings.allowedOrigins(),
                    pages);
            closers.push(door::close);
            httpEndpoint = door;
            return door.start();
        });
        KafkaSettings wanted = settings.kafka();
        if (wanted != null) {
            kafkaEndpoint = new KafkaEndpoint(
                    wanted,
                    new KafkaBackend(lake, limits, access, creator, asCaller()),
                    identity == null ? null : identity.context(),
                    grpcEndpoint.network());
            closers.push(kafkaEndpoint::close);
            kafka = listen("kafka", wanted.listen(), kafkaEndpoint::listen);
        }
    }

    private HostPort listen(String key, HostPort address, Listener listener) throws IOException {
        try {
            return new HostPort(address.host(), listener.listen(address));
        } catch (IOException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            String why = FailureText.of(cause);
            boolean inUse = why.contains("already in use");
            if (!inUse || settings.role() != NodeRole.CLUSTER || address.port() == 0) {
                throw new FatalLakeException("cannot listen on " + address + ": "
                        + (inUse ? "the port is in use, perhaps by another Weir" : why) + "; change listen." + key);
            }
            HostPort free = listen(key, new HostPort(address.host(), 0), listener);
            OperatorLog.warn(address + " is in use, so this task manager serves " + key + " on " + free);
            return free;
        }
    }

    /** Refuses new publishes and fails {@code /healthz}, and gives the requests that are under way ten seconds to end. */
    public void drain() throws InterruptedException {
        try {
            CompletableFuture.allOf(
                            grpcEndpoint.drain(),
                            requireNonNull(httpEndpoint).drain(),
                            kafkaEndpoint == null ? CompletableFuture.allOf() : kafkaEndpoint.drain())
                    .get(DRAIN_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            OperatorLog.warn("stopping with requests unanswered after " + DRAIN_TIMEOUT.toSeconds()
                    + " s; their publishers must send them again");
        }
    }

    public HostPort grpcAddress() {
        return grpc;
    }

    public HostPort httpAddress() {
        return http;
    }

    public Optional<HostPort> kafkaAddress() {
        return Optional.ofNullable(kafka);
    }

    @Override
    public NodeAddress advertise(String machine) {
        boolean everywhere = new InetSocketAddress(grpc.host(), 0).getAddress().isAnyLocalAddress();
        return new NodeAddress(id, everywhere ? machine : grpc.host(), grpc.port());
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }

    private interface Listener {
        /** Returns the port that it got. */
        int listen(HostPort address) throws IOException;
    }
}
