package io.weir.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Channel;
import io.grpc.StatusException;
import io.weir.lake.Limits;
import io.weir.server.auth.Authenticator;
import io.weir.server.transport.HostPort;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.http.pathmap.PathSpec;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.server.handler.CrossOriginHandler;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.eclipse.jetty.server.handler.PathMappingsHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server: publishing, {@code /healthz}, and the pages that it is given. Its own threads wait for nothing. */
public final class HttpEndpoint implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpEndpoint.class);
    private static final Pattern MESSAGES = Pattern.compile("/v1/topics/([^/]*)/messages");
    private static final int MAX_THREADS = 64;

    /** Longer than load balancers keep theirs, from 60 to 600 s, or they would send a request as this end closes. */
    private static final Duration IDLE_CONNECTION = Duration.ofSeconds(620);

    private static final Duration IDLE_CONNECTION_WHEN_FULL = Duration.ofSeconds(5);
    private static final Duration IDLE_REQUEST = Duration.ofSeconds(30);
    private static final int MAX_CONNECTIONS = 10_000;
    private static final int ACCEPT_QUEUE = 4096;
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private final Server server;
    private final ServerConnector connector;
    private final Authenticator access;
    private final MessagesRoute messages;
    private final Map<String, HttpPage> pages;
    private final GracefulHandler graceful = new GracefulHandler();
    private final PageRoute pageRoute;

    public HttpEndpoint(
            HostPort address,
            @Nullable SSLContext tls,
            Authenticator access,
            Channel weir,
            Limits limits,
            List<String> allowedOrigins,
            Map<String, HttpPage> pages) {
        this.access = access;
        this.messages = new MessagesRoute(weir, limits);
        this.pages = pages;
        this.pageRoute = new PageRoute(access);
        QueuedThreadPool threads = new QueuedThreadPool(MAX_THREADS, 4);
        threads.setName("weir-http");
        threads.setDaemon(true);
        threads.setStopTimeout(1000);
        server = new Server(threads);
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setIdleTimeout(IDLE_REQUEST.toMillis());
        http.setRequestHeaderSize(MAX_HEADER_BYTES);
        // Iceberg's clients join the parts of a namespace with %1F, and a subject may hold anything. No route goes by a
        // decoded path.
        http.setUriCompliance(UriCompliance.DEFAULT.with(
                "namespaces",
                UriCompliance.Violation.SUSPICIOUS_PATH_CHARACTERS,
                UriCompliance.Violation.AMBIGUOUS_PATH_SEPARATOR,
                UriCompliance.Violation.AMBIGUOUS_PATH_ENCODING));
        if (tls == null) {
            connector = new ServerConnector(server, 1, 1, new HttpConnectionFactory(http));
        } else {
            SslContextFactory.Server ssl = new SslContextFactory.Server();
            ssl.setSslContext(tls);
            // There is one certificate, and whether it fits the name that was called is the client's to judge.
            http.addCustomizer(new SecureRequestCustomizer(false));
            connector = new ServerConnector(
                    server, 1, 1, new SslConnectionFactory(ssl, "http/1.1"), new HttpConnectionFactory(http));
        }
        connector.setHost(address.host());
        connector.setPort(address.port());
        connector.setIdleTimeout(IDLE_CONNECTION.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        server.addConnector(connector);
        NetworkConnectionLimit connections = new NetworkConnectionLimit(MAX_CONNECTIONS, server);
        connections.setEndPointIdleTimeout(IDLE_CONNECTION_WHEN_FULL.toMillis());
        server.addBean(connections);
        server.setErrorHandler((request, response, callback) -> {
            Object message = request.getAttribute(ErrorHandler.ERROR_MESSAGE);
            String text = message == null ? HttpStatus.getMessage(response.getStatus()) : message.toString();
            int status = response.getStatus();
            HttpReply reply = pageAt(String.valueOf(request.getHttpURI().getPath()))
                    .map(page -> page.getValue().error(status, text))
                    .orElseGet(() -> HttpReply.error(status, text));
            return send(reply, response, callback);
        });
        PathMappingsHandler routes = new PathMappingsHandler();
        routes.addMapping(PathSpec.from("/"), new Routes());
        if (!allowedOrigins.isEmpty()) {
            routes.addMapping(PathSpec.from("/v1/topics/*"), forBrowsers(allowedOrigins));
        }
        graceful.setHandler(routes);
        server.setHandler(graceful);
    }

    private Handler forBrowsers(List<String> origins) {
        CrossOriginHandler cors = new CrossOriginHandler();
        cors.setAllowedOriginPatterns(origins.stream()
                .map(origin -> origin.equals("*") ? origin : Pattern.quote(origin))
                .collect(Collectors.toSet()));
        cors.setAllowedMethods(Set.of("POST"));
        // To a browser, * does not cover Authorization.
        cors.setAllowedHeaders(Set.of("*", HttpHeader.AUTHORIZATION.asString()));
        cors.setExposedHeaders(Set.of(HttpHeader.RETRY_AFTER.asString()));
        cors.setAllowCredentials(false);
        cors.setPreflightMaxAge(Duration.ofHours(1));
        // A preflight carries no token.
        cors.setDeliverPreflightRequests(false);
        cors.setHandler(new Routes());
        return cors;
    }

    private final class Routes extends Handler.Abstract {
        @Override
        public boolean handle(Request request, Response response, Callback callback) {
            // While the answer is awaited the connection is quiet, and each route has a deadline of its own for that.
            request.addIdleTimeoutListener(quiet -> false);
            RequestBody body = new RequestBody(request);
            var unused = answer(request, response, body).whenComplete((reply, failure) -> {
                if (failure != null) {
                    callback.failed(failure);
                } else {
                    send(reply, response, Callback.from(() -> body.discardRest(callback::succeeded), callback::failed));
                }
            });
            return true;
        }
    }

    /** Answers new requests with 503, and completes when those under way have their answers. */
    public CompletableFuture<?> drain() {
        return graceful.shutdown();
    }

    /** Returns the port. */
    public int start() throws IOException {
        connector.open();
        try {
            server.start();
        } catch (Exception e) {
            throw new IOException(e);
        }
        return connector.getLocalPort();
    }

    private CompletableFuture<HttpReply> answer(Request request, Response response, RequestBody body) {
        String path = request.getHttpURI().getPath();
        try {
            if (path.equals("/healthz")) {
                return completedFuture(
                        isRead(request) ? new HttpReply(200, "text/plain", "ok\n") : onlyAllow("GET", response));
            }
            if (path.equals(TokenRoute.PATH) && request.getMethod().equals("POST")) {
                response.getHeaders().put(HttpHeader.CACHE_CONTROL, "no-store");
                return new TokenRoute(access, request.getHeaders().get(HttpHeader.AUTHORIZATION)).post(body);
            }
            Map.Entry<String, HttpPage> page = pageAt(path).orElse(null);
            if (page != null) {
                return pageRoute.answer(
                        page.getValue(), path.substring(page.getKey().length()), request, response, body);
            }
            Authenticator.Caller caller = access.caller(request.getHeaders().get(HttpHeader.AUTHORIZATION));
            Matcher topic = MESSAGES.matcher(path);
            if (topic.matches()) {
                return request.getMethod().equals("POST")
                        ? messages.post(topic.group(1), request, body, caller)
                        : completedFuture(onlyAllow("POST", response));
            }
            return completedFuture(
                    HttpReply.error(404, "there is no such route; publish with POST /v1/topics/<topic>/messages"));
        } catch (StatusException e) {
            return completedFuture(HttpReply.refusal(e.getStatus(), e.getTrailers()));
        }
    }

    private Optional<Map.Entry<String, HttpPage>> pageAt(String path) {
        return pages.entrySet().stream()
                .filter(page -> path.equals(page.getKey()) || path.startsWith(page.getKey() + "/"))
                .filter(page ->
                        page.getValue().serves(path.substring(page.getKey().length())))
                .findAny();
    }

    static boolean isRead(Request request) {
        return request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
    }

    private static HttpReply onlyAllow(String method, Response response) {
        response.getHeaders().put(HttpHeader.ALLOW, method);
        return HttpReply.error(405, "this route takes only " + method);
    }

    private static boolean send(HttpReply reply, Response response, Callback callback) {
        response.setStatus(reply.status());
        response.getHeaders().put(HttpHeader.CONTENT_TYPE, reply.contentType());
        response.getHeaders().put("X-Content-Type-Options", "nosniff");
        if (reply.status() == 429 || reply.status() == 503) {
            response.getHeaders().put(HttpHeader.RETRY_AFTER, "1");
        } else if (reply.status() == 401) {
            response.getHeaders().put(HttpHeader.WWW_AUTHENTICATE, "Bearer");
        }
        response.write(true, ByteBuffer.wrap(reply.body().getBytes(UTF_8)), callback);
        return true;
    }

    @Override
    public void close() {
        try {
            server.stop();
        } catch (Exception e) {
            LOG.warn("The HTTP server did not stop cleanly", e);
        }
    }
}
