package io.weir.server.kafka;

import io.weir.server.transport.HostPort;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** @param advertised the address that clients are told to use; by default the one that they came to */
public record KafkaSettings(HostPort listen, @Nullable HostPort advertised) implements Serializable {}
