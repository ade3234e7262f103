/** One JVM's ports, and what stands behind them. */
@NullMarked
package io.weir.server.door;

import org.jspecify.annotations.NullMarked;
