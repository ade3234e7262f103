/** Kafka's port: connections, logins, and the requests that any front door answers or passes on. */
@NullMarked
package io.weir.server.kafka;

import org.jspecify.annotations.NullMarked;
