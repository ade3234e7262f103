package io.weir.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Context;
import io.grpc.StatusException;
import io.weir.lake.error.FailureText;
import io.weir.lake.task.Scheduler;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.function.IOSupplier;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.jspecify.annotations.Nullable;

/** Takes requests to {@link HttpPage}s. A page may wait for the lake, so it has a thread apart from the server's. */
final class PageRoute {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int THREADS = 64;
    private static final int MAX_REQUESTS = 1024;
    private static final int MAX_BYTES_OF_BODIES = 32 << 20;

    /** A page may use this port's scripts, styles and data, and nothing else. */
    private static final String CONTENT_SECURITY_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

    private final Authenticator access;
    private final Executor threads = Scheduler.threads("weir-page", THREADS);
    private final Semaphore requests = new Semaphore(MAX_REQUESTS);
    private final Semaphore bodyBytes = new Semaphore(MAX_BYTES_OF_BODIES);

    PageRoute(Authenticator access) {
        this.access = access;
    }

    CompletableFuture<HttpReply> answer(
            HttpPage page, String path, Request request, Response response, RequestBody body) {
        String header = page.needsToken() ? authorization(page, request) : null;
        Authenticator.Caller caller;
        try {
            caller = page.needsToken() ? access.caller(header) : Authenticator.Caller.NOBODY;
        } catch (StatusException e) {
            return completedFuture(page.error(401, String.valueOf(e.getStatus().getDescription())));
        }
        String method = request.getMethod();
        if (!HttpEndpoint.isRead(request) && page.maxBodyBytes() == 0) {
            response.getHeaders().put(HttpHeader.ALLOW, "GET");
            return completedFuture(page.error(405, "this route takes only GET"));
        }
        response.getHeaders().put("Content-Security-Policy", CONTENT_SECURITY_POLICY);
        response.getHeaders().put(HttpHeader.CACHE_CONTROL, "no-store");
        Map<String, String> query = new HashMap<>();
        Request.extractQueryParameters(request).forEach(field -> query.put(field.getName(), field.getValue()));
        Executor inContext =
                AdmissionInterceptor.contextOf(Context.ROOT, caller, header).fixedContextExecutor(threads);
        if (HttpEndpoint.isRead(request)) {
            return inTime(
                    page,
                    run(
                            page,
                            inContext,
                            () -> method.equals("HEAD")
                                    ? page.head(path, query, caller)
                                    : page.get(path, query, caller)));
        }
        // Any web page may send a POST of another type, unasked.
        if (method.equals("POST")
                && !String.valueOf(request.getHeaders().get(HttpHeader.CONTENT_TYPE))
                        .matches("(?i)application/([\\w.]+\\+)?(json|octet-stream)\\s*(;.*)?")) {
            return completedFuture(page.error(415, "send the header Content-Type: application/json"));
        }
        int room = body.mostBytes(page.maxBodyBytes());
        if (!bodyBytes.tryAcquire(room)) {
            return completedFuture(page.error(503, "too many requests with a body are under way"));
        }
        return inTime(
                page,
                body.whole(page.maxBodyBytes())
                        .thenCompose(json -> run(page, inContext, () -> page.write(method, path, query, json, caller)))
                        .exceptionally(failure -> failure.getCause() instanceof IOException unread
                                ? page.error(413, "the body " + unread.getMessage())
                                : page.error(500, FailureText.of(failure)))
                        .whenComplete((reply, failure) -> bodyBytes.release(room)));
    }

    private static @Nullable String authorization(HttpPage page, Request request) {
        String header = request.getHeaders().get(HttpHeader.AUTHORIZATION);
        try {
            return Authenticator.basicPassword(page.takesBasic() ? header : null)
                    .map(Authenticator::header)
                    .orElse(header);
        } catch (IllegalArgumentException garbled) {
            return header;
        }
    }

    private CompletableFuture<HttpReply> run(HttpPage page, Executor inContext, IOSupplier<HttpReply> answer) {
        if (!requests.tryAcquire()) {
            return completedFuture(page.error(503, MAX_REQUESTS + " requests for pages are waiting"));
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return answer.get();
                    } catch (IOException e) {
                        return page.error(503, FailureText.of(e));
                    } finally {
                        requests.release();
                    }
                },
                inContext);
    }

    private static CompletableFuture<HttpReply> inTime(HttpPage page, CompletableFuture<HttpReply> reply) {
        return reply.copy()
                .completeOnTimeout(
                        page.error(503, "the lake has not answered in time"), TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    }
}
