package io.weir.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.store.Sha256;
import java.io.Serializable;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Who may do what. With no tokens, anyone may do anything. */
public record AuthSettings(List<Token> tokens) implements Serializable {
    public static final AuthSettings NONE = new AuthSettings(List.of());

    /** In a list of topics, all of them. */
    public static final String EVERY_TOPIC = "*";

    public boolean isOpen() {
        return tokens.isEmpty();
    }

    /** The rights of the caller who shows this secret. */
    public Optional<Token> find(String secret) {
        // Comparing digests tells a caller nothing about the secret, however long it takes.
        String digest = Token.digestOf(secret);
        return tokens.stream().filter(token -> token.digest().equals(digest)).findFirst();
    }

    /** A token's rights, each with the topics that it covers. Only a digest of the secret is kept. */
    public record Token(String digest, Set<String> publish, Set<String> subscribe, Set<String> admin)
            implements Serializable {
        public static Token of(String secret, Set<String> publish, Set<String> subscribe, Set<String> admin) {
            return new Token(digestOf(secret), Set.copyOf(publish), Set.copyOf(subscribe), Set.copyOf(admin));
        }

        public boolean mayPublish(String topic) {
            return covers(publish, topic);
        }

        public boolean maySubscribe(String topic) {
            return covers(subscribe, topic);
        }

        public boolean mayAdminister(String topic) {
            return covers(admin, topic);
        }

        private static boolean covers(Set<String> topics, String topic) {
            return topics.contains(EVERY_TOPIC) || topics.contains(topic);
        }

        private static String digestOf(String secret) {
            return HexFormat.of().formatHex(Sha256.digest().digest(secret.getBytes(UTF_8)));
        }

        @Override
        public String toString() {
            return "Token[publish=" + publish + ", subscribe=" + subscribe + ", admin=" + admin + "]";
        }
    }
}
