package io.weir.server.registry;

import io.weir.server.auth.AuthSettings;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.sources.registry.RegistryException;
import java.util.Optional;
import java.util.stream.Stream;

/** What a token may do with a subject. {@code TOPIC-value} and {@code TOPIC-key} go by their topic, and all others are shared. */
record SubjectRights(Authenticator.Caller caller) {
    private static Optional<String> topicOf(String subject) {
        return Stream.of("-value", "-key")
                .filter(subject::endsWith)
                .findAny()
                .map(ending -> subject.substring(0, subject.length() - ending.length()));
    }

    boolean mayRead(String subject) {
        return topicOf(subject).map(caller::covers).orElse(true);
    }

    void requireRead(String subject) throws RegistryException {
        require(mayRead(subject), "any", subject);
    }

    void requireRegister(String subject) throws RegistryException {
        require(
                topicOf(subject)
                        .map(topic -> caller.may(Right.PUBLISH, topic) || caller.may(Right.ADMIN, topic))
                        .orElse(!caller.token().publish().isEmpty()
                                || !caller.token().admin().isEmpty()),
                "the publish",
                subject);
    }

    void requireAdmin(String subject) throws RegistryException {
        require(caller.may(Right.ADMIN, topicOf(subject).orElse(AuthSettings.EVERY_TOPIC)), "the admin", subject);
    }

    private static void require(boolean granted, String right, String subject) throws RegistryException {
        if (!granted) {
            throw new RegistryException(
                    RegistryException.Code.FORBIDDEN,
                    "the token lacks " + right + " right"
                            + topicOf(subject)
                                    .map(topic -> " on topic " + topic)
                                    .orElse(""));
        }
    }
}
