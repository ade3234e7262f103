/** Serves subscribers: the live tail, history, and consumer groups. */
@NullMarked
package io.weir.sinks.delivery;

import org.jspecify.annotations.NullMarked;
