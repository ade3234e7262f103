package io.weir.server.kafka.group;

import io.weir.lake.group.KafkaGroupState;
import io.weir.server.auth.AuthSettings;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.message.ConsumerProtocolSubscription;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** Tokens have rights on topics and not on groups, so a group is open to those who may read what its members do. */
final class GroupRights {
    private GroupRights() {}

    static boolean mayRead(Authenticator.Caller caller, String topic) {
        return caller.may(Right.SUBSCRIBE, topic) || caller.may(Right.ADMIN, topic);
    }

    static boolean mayReadAny(Authenticator.Caller caller) {
        return !caller.token().subscribe().isEmpty() || !caller.token().admin().isEmpty();
    }

    static boolean mayUse(Authenticator.Caller caller, ClassicGroup group) {
        return mayRead(caller, AuthSettings.EVERY_TOPIC) || subscribed(group).allMatch(topic -> mayRead(caller, topic));
    }

    static Stream<String> subscribed(ClassicGroup group) {
        return group.members().stream().flatMap(member -> subscribed(group.protocolType(), member.protocols));
    }

    /** None for members that are no consumers, such as Connect's workers. */
    static Stream<String> subscribed(String protocolType, List<KafkaGroupState.Protocol> protocols) {
        try {
            // Every version begins with its number, and then what the first had.
            return protocolType.equals(ConsumerProtocol.PROTOCOL_TYPE) && !protocols.isEmpty()
                    ? new ConsumerProtocolSubscription(
                                    new ByteBufferAccessor(
                                            ByteBuffer.wrap(protocols.get(0).metadata())
                                                    .position(Short.BYTES)),
                                    (short) 0)
                            .topics().stream()
                    : Stream.empty();
        } catch (RuntimeException noSubscription) {
            return Stream.empty();
        }
    }
}
