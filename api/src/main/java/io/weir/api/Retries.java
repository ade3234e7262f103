package io.weir.api;

import com.google.common.base.Throwables;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.Status.Code;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Decides whether and when to try again. For one thread. */
final class Retries {
    static final Duration DEFAULT_GIVE_UP_AFTER = Duration.ofMinutes(5);

    /** Silence is not taken for failure sooner than this, as a busy machine is slow to make its first call. */
    private static final Duration LEAST_SILENCE = Duration.ofSeconds(30);

    private static final long FIRST_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LONGEST_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Metadata.Key<String> CONTENT_TYPE =
            Metadata.Key.of("content-type", Metadata.ASCII_STRING_MARSHALLER);

    /** Once a stream has begun, only its wording tells gRPC's own status from the server's. */
    private static final Pattern TRANSPORT_WORDS =
            Pattern.compile("^(Network closed|Keepalive failed|Connection closed)|RST_STREAM|GOAWAY|HTTP/2");

    /** A connection that breaks can show as any of these. */
    private static final Set<Code> PASSING =
            EnumSet.of(Code.UNAVAILABLE, Code.CANCELLED, Code.INTERNAL, Code.UNKNOWN, Code.ABORTED);

    private final WeirClient client;
    private final Duration giveUpAfter;
    private final OutageListener listener;
    private Duration patience;
    private boolean serverSeen;
    private long waitingSince = System.nanoTime();
    private long delayNanos = FIRST_DELAY_NANOS;
    private long nextTry = waitingSince;
    private @Nullable String reason;
    private @Nullable String announced;

    Retries(WeirClient client, Duration giveUpAfter, OutageListener listener) {
        this(client, giveUpAfter, giveUpAfter, listener);
    }

    /** @param connectTimeout takes the place of {@code giveUpAfter} until a server has answered */
    Retries(WeirClient client, Duration connectTimeout, Duration giveUpAfter, OutageListener listener) {
        this.client = client;
        this.giveUpAfter = giveUpAfter;
        this.patience = connectTimeout;
        this.listener = listener;
    }

    void restartClock() {
        waitingSince = System.nanoTime();
    }

    void connected() {
        serverSeen = true;
        patience = giveUpAfter;
    }

    void succeeded() {
        connected();
        restartClock();
        delayNanos = FIRST_DELAY_NANOS;
        reason = null;
        if (announced != null) {
            announced = null;
            listener.recovered();
        }
    }

    /** Plans the next try, or throws if the failure is final. */
    void failed(Status status, Metadata trailers) throws WeirException {
        if (client.isClosed()) {
            throw new WeirException(Code.CANCELLED, "the client was closed", null);
        }
        boolean fromServer = trailers.containsKey(CONTENT_TYPE)
                || (serverSeen
                        && status.getCause() == null
                        && !TRANSPORT_WORDS
                                .matcher(String.valueOf(status.getDescription()))
                                .find());
        if (fromServer) {
            connected();
        }
        boolean passing = PASSING.contains(status.getCode());
        String now = status.getDescription() != null && (fromServer || !passing)
                ? status.getDescription()
                : describeTransport(status);
        if (!passing) {
            throw new WeirException(status.getCode(), now, status.getCause());
        }
        reason = now;
        if (announced == null || (fromServer && !now.equals(announced))) {
            announced = now;
            listener.retrying(now);
        }
        nextTry = System.nanoTime() + ThreadLocalRandom.current().nextLong(delayNanos / 2, delayNanos);
        delayNanos = Math.min(2 * delayNanos, LONGEST_DELAY_NANOS);
    }

    long nanosUntilNextTry() {
        return nextTry - System.nanoTime();
    }

    /** Throws once the time is up. */
    long nanosLeft() throws WeirException {
        Duration allowed = reason == null && patience.compareTo(LEAST_SILENCE) < 0 ? LEAST_SILENCE : patience;
        long left = TimeUnit.NANOSECONDS.convert(allowed) - (System.nanoTime() - waitingSince);
        if (left > 0) {
            return left;
        }
        String time = allowed.toMillis() % 1000 == 0 ? allowed.toSeconds() + " s" : allowed.toMillis() + " ms";
        String last = Objects.requireNonNullElse(reason, "no answer from " + client.address());
        throw new WeirException(Code.UNAVAILABLE, "gave up after " + time + ": " + last, null);
    }

    void sleep() throws WeirException {
        try {
            TimeUnit.NANOSECONDS.sleep(Math.min(nanosLeft(), nanosUntilNextTry()));
        } catch (InterruptedException e) {
            throw WeirException.interrupted(e);
        }
    }

    private String describeTransport(Status status) {
        List<Throwable> causes = status.getCause() == null ? List.of() : Throwables.getCausalChain(status.getCause());
        for (Throwable cause : causes) {
            if (cause instanceof UnknownHostException) {
                return "the host of " + client.address() + " is unknown";
            }
            if (cause instanceof ConnectException
                    && String.valueOf(cause.getMessage()).contains("refused")) {
                return "nothing is listening at " + client.address();
            }
        }
        String detail = causes.isEmpty()
                ? Objects.requireNonNullElse(
                        status.getDescription(), status.getCode().name())
                : String.valueOf(causes.get(causes.size() - 1).getMessage());
        // Netty follows its words with a dump of the bytes.
        detail = detail.replaceFirst("(?s)(: [0-9a-f]{16}|\\s+Hex dump|\\n).*", "");
        if (causes.stream().anyMatch(SSLException.class::isInstance)) {
            return "TLS with " + client.address() + " failed: " + detail;
        }
        return serverSeen
                ? "lost the connection to " + client.address() + ": " + detail
                : "cannot talk to " + client.address() + " (" + detail
                        + "); is that Weir's gRPC port, and does it use TLS?";
    }
}
