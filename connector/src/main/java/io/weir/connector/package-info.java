/** What the source and the sinks both need of gRPC and of Flink. */
@NullMarked
package io.weir.connector;

import org.jspecify.annotations.NullMarked;
