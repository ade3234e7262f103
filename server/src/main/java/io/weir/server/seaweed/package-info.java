/** SeaweedMQ's agent API, as an adapter in front of weir.v1. */
@NullMarked
package io.weir.server.seaweed;

import org.jspecify.annotations.NullMarked;
