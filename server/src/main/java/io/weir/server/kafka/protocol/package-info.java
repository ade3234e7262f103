/** Kafka's requests and record batches, as bytes. */
@NullMarked
package io.weir.server.kafka.protocol;

import org.jspecify.annotations.NullMarked;
