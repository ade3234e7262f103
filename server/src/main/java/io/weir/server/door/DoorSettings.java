package io.weir.server.door;

import io.weir.lake.Limits;
import io.weir.server.auth.AuthSettings;
import io.weir.server.kafka.KafkaSettings;
import io.weir.server.routing.NodeRole;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.TlsSettings;
import io.weir.sources.registry.RegistryLogin;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a front door is given.
 *
 * @param allowedOrigins those of the web pages that may publish; {@code *} is any
 * @param declaredTopics those that the door's job stores as it starts, and that no client may make first
 * @param jobSecret a token made at submission, with which the job's own tasks publish, as they do dead letters
 */
public record DoorSettings(
        NodeRole role,
        HostPort grpc,
        HostPort http,
        @Nullable KafkaSettings kafka,
        AuthSettings auth,
        @Nullable TlsSettings tls,
        List<String> allowedOrigins,
        boolean createTopics,
        Set<String> declaredTopics,
        @Nullable RegistryLogin registry,
        Limits limits,
        String jobSecret)
        implements Serializable {
    AuthSettings.Token jobToken() {
        return AuthSettings.Token.of(jobSecret, Set.of(AuthSettings.EVERY_TOPIC), Set.of(), Set.of());
    }

    AuthSettings withJobToken(AuthSettings users) {
        return users.isOpen()
                ? users
                : new AuthSettings(Stream.concat(users.tokens().stream(), Stream.of(jobToken()))
                        .toList());
    }

    @Override
    public String toString() {
        return "DoorSettings[grpc=" + grpc + ", http=" + http + "]";
    }
}
