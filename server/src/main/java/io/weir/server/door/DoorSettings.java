package io.weir.server.door;

import io.weir.lake.Limits;
import io.weir.server.auth.Auth;
import io.weir.server.routing.Role;
import io.weir.server.transport.Address;
import io.weir.server.transport.Tls;
import java.io.Serializable;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a front door is given.
 *
 * @param jobSecret a token made at submission, with which the job's own tasks publish, as they do dead letters
 */
public record DoorSettings(
        Role role,
        Address grpc,
        Address http,
        Auth auth,
        @Nullable Tls tls,
        boolean createTopics,
        Limits limits,
        String jobSecret)
        implements Serializable {
    Auth.Token jobToken() {
        return Auth.Token.of(jobSecret, Set.of(Auth.EVERY_TOPIC), Set.of(), Set.of());
    }

    Auth authWithJob() {
        return auth.isOpen()
                ? auth
                : new Auth(Stream.concat(auth.tokens().stream(), Stream.of(jobToken()))
                        .toList());
    }

    @Override
    public String toString() {
        return "DoorSettings[grpc=" + grpc + ", http=" + http + "]";
    }
}
