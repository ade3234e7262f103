/** What one JVM measures of its own work. Nothing here is touched for each message, or stored. */
@NullMarked
package io.weir.lake.metrics;

import org.jspecify.annotations.NullMarked;
