package io.weir.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.transport.HostPort;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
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
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Blocker;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server: publishing, {@code /healthz}, and the pages that it is given. */
public final class HttpEndpoint implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpEndpoint.class);
    private static final Pattern MESSAGES = Pattern.compile("/v1/topics/([^/]*)/messages");
    private static final int MAX_THREADS = 256;
    private static final int MAX_CONNECTIONS = 10_000;
    private static final int MAX_HEADER_BYTES = 32 << 10;

    /** A page may use this port's scripts, styles and data, and nothing else. */
    private static final String CONTENT_SECURITY_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

    private final Server server;
    private final ServerConnector connector;
    private final Authenticator access;
    private final MessagesRoute messages;
    private final Map<String, HttpPage> pages;

    public HttpEndpoint(
            HostPort address,
            @Nullable SSLContext tls,
            Authenticator access,
            Channel weir,
            Limits limits,
            Map<String, HttpPage> pages) {
        this.access = access;
        this.messages = new MessagesRoute(weir, limits);
        this.pages = pages;
        QueuedThreadPool threads = new QueuedThreadPool(MAX_THREADS, 4);
        threads.setName("weir-http");
        threads.setDaemon(true);
        threads.setStopTimeout(1000);
        server = new Server(threads);
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEADER_BYTES);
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
        server.addConnector(connector);
        server.addBean(new NetworkConnectionLimit(MAX_CONNECTIONS, server));
        server.setErrorHandler((request, response, callback) -> {
            Object message = request.getAttribute(ErrorHandler.ERROR_MESSAGE);
            String text = message == null ? HttpStatus.getMessage(response.getStatus()) : message.toString();
            return send(HttpReply.error(response.getStatus(), text), response, callback);
        });
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback callback) {
                HttpReply reply = answer(request, response);
                try (Blocker.Callback sent = Blocker.callback()) {
                    send(reply, response, sent);
                    sent.block();
                    RequestBody.discardRest(request);
                    callback.succeeded();
                } catch (IOException e) {
                    callback.failed(e);
                }
                return true;
            }
        });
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

    private HttpReply answer(Request request, Response response) {
        String path = request.getHttpURI().getPath();
        try {
            if (path.equals("/healthz")) {
                return isRead(request) ? new HttpReply(200, "text/plain", "ok\n") : onlyAllow("GET", response);
            }
            for (Map.Entry<String, HttpPage> page : pages.entrySet()) {
                if (path.equals(page.getKey()) || path.startsWith(page.getKey() + "/")) {
                    return show(page.getValue(), path.substring(page.getKey().length()), request, response);
                }
            }
            Authenticator.Caller caller = access.caller(request.getHeaders().get(HttpHeader.AUTHORIZATION));
            Matcher topic = MESSAGES.matcher(path);
            if (topic.matches()) {
                return request.getMethod().equals("POST")
                        ? messages.post(topic.group(1), request, caller)
                        : onlyAllow("POST", response);
            }

            return HttpReply.error(404, "there is no such route; publish with POST /v1/topics/<topic>/messages");
        } catch (StatusException e) {
            return refusal(e.getStatus(), e.getTrailers());
        } catch (IOException e) {
            return HttpReply.error(503, FailureText.of(e));
        }
    }

    private HttpReply show(HttpPage page, String path, Request request, Response response)
            throws StatusException, IOException {
        String header = page.needsToken() ? request.getHeaders().get(HttpHeader.AUTHORIZATION) : null;
        Authenticator.Caller caller = page.needsToken() ? access.caller(header) : Authenticator.Caller.NOBODY;
        if (!isRead(request)) {
            return onlyAllow("GET", response);
        }
        response.getHeaders().put("Content-Security-Policy", CONTENT_SECURITY_POLICY);
        response.getHeaders().put(HttpHeader.CACHE_CONTROL, "no-store");
        Context context = AdmissionInterceptor.contextOf(caller, header);
        Context before = context.attach();
        try {
            return page.get(path, query(request), caller);
        } finally {
            context.detach(before);
        }
    }

    private static boolean isRead(Request request) {
        return request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
    }

    private static Map<String, String> query(Request request) {
        Map<String, String> query = new HashMap<>();
        Request.extractQueryParameters(request).forEach(field -> query.put(field.getName(), field.getValue()));
        return query;
    }

    private static HttpReply onlyAllow(String method, Response response) {
        response.getHeaders().put(HttpHeader.ALLOW, method);
        return HttpReply.error(405, "this route takes only " + method);
    }

    private static HttpReply refusal(Status status, @Nullable Metadata trailers) {
        int code = switch (status.getCode()) {
            case INVALID_ARGUMENT -> 400;
            case UNAUTHENTICATED -> 401;
            case PERMISSION_DENIED -> 403;
            case NOT_FOUND -> 404;
            case FAILED_PRECONDITION -> 409;
            case RESOURCE_EXHAUSTED -> 413;
            default -> GrpcStatuses.isOverload(trailers) ? 429 : 503;
        };
        return HttpReply.error(
                code,
                Objects.requireNonNullElse(
                        status.getDescription(), status.getCode().name()));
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
