package io.weir.server.kafka;

import io.grpc.Channel;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.server.auth.Authenticator;
import io.weir.server.routing.TopicCreator;

/**
 * What a front door gives its Kafka port.
 *
 * @param asCaller the door's services, with the rights of the context in which each call is made
 */
public record KafkaBackend(Lake lake, Limits limits, Authenticator access, TopicCreator creator, Channel asCaller) {}
