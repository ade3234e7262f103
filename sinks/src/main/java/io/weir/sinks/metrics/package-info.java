/** Weir's series as Flink metrics. */
@NullMarked
package io.weir.sinks.metrics;

import org.jspecify.annotations.NullMarked;
