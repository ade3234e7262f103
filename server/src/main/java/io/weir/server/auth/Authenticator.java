package io.weir.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Tells who is calling from an {@code Authorization} header, for every protocol. */
public final class Authenticator {
    public static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private static final String SCHEME = "Bearer ";
    private static final String BASIC = "Basic ";
    private static final Set<String> ALL = Set.of(AuthSettings.EVERY_TOPIC);
    private static final Caller ANYONE = new Caller(new AuthSettings.Token("", ALL, ALL, ALL));

    private final Set<Runnable> watchers = ConcurrentHashMap.newKeySet();
    private volatile AuthSettings auth;

    public Authenticator(AuthSettings auth) {
        this.auth = auth;
    }

    public void use(AuthSettings tokens) {
        if (!tokens.equals(auth)) {
            auth = tokens;
            watchers.forEach(Runnable::run);
        }
    }

    /** Each is run when the tokens change, until it is taken out. The limit on open calls bounds them. */
    Set<Runnable> watchers() {
        return watchers;
    }

    /** Whether the header still gives the same rights. */
    boolean stillIs(Caller caller, @Nullable String header) {
        try {
            return caller(header).equals(caller);
        } catch (StatusException removed) {
            return false;
        }
    }

    public static String header(String secret) {
        return SCHEME + secret;
    }

    /** Nothing for another scheme. Throws {@link IllegalArgumentException} if the header is not well encoded. */
    public static Optional<String> basicPassword(@Nullable String header) {
        if (header == null || !header.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return Optional.empty();
        }
        String pair = new String(
                Base64.getDecoder().decode(header.substring(BASIC.length()).strip()), UTF_8);
        return Optional.of(pair.substring(pair.indexOf(':') + 1));
    }

    /** Throws UNAUTHENTICATED if tokens are asked for, and the header has none of them. */
    public Caller caller(@Nullable String header) throws StatusException {
        AuthSettings now = auth;
        if (now.isOpen()) {
            return ANYONE;
        }
        if (header == null || !header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            throw Status.UNAUTHENTICATED
                    .withDescription(
                            "this Weir asks for a token; send it as \"Authorization: Bearer\", or give a command --token")
                    .asException();
        }
        return now.find(header.substring(SCHEME.length()).strip())
                .map(Caller::new)
                .orElseThrow(() -> Status.UNAUTHENTICATED
                        .withDescription("the token is not one of this Weir's")
                        .asException());
    }

    /** Someone with a valid token. */
    public record Caller(AuthSettings.Token token) {
        /** Has no right to anything. */
        public static final Caller NOBODY = new Caller(new AuthSettings.Token("", Set.of(), Set.of(), Set.of()));

        /** Whether the token has any right on the topic. */
        public boolean covers(String topic) {
            return token.mayPublish(topic) || token.maySubscribe(topic) || token.mayAdminister(topic);
        }

        public boolean may(Right right, String topic) {
            return switch (right) {
                case PUBLISH -> token.mayPublish(topic);
                case SUBSCRIBE -> token.maySubscribe(topic);
                case ADMIN -> token.mayAdminister(topic);
            };
        }

        /** Throws PERMISSION_DENIED unless the token has the right. */
        public void require(Right right, String topic) throws StatusException {
            if (!may(right, topic)) {
                throw Status.PERMISSION_DENIED
                        .withDescription("the token lacks the " + right.name().toLowerCase(Locale.ROOT)
                                + " right on topic " + topic)
                        .asException();
            }
        }
    }
}
