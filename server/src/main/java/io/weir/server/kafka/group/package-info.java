/** The coordinator of Kafka's groups. */
@NullMarked
package io.weir.server.kafka.group;

import org.jspecify.annotations.NullMarked;
