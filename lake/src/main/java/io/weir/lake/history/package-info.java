/** Reads a topic's past, out of its committed segments and then its log. */
@NullMarked
package io.weir.lake.history;

import org.jspecify.annotations.NullMarked;
