/** What a topic's owner does for Kafka's producers and consumers. */
@NullMarked
package io.weir.server.kafka.owner;

import org.jspecify.annotations.NullMarked;
