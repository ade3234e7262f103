/** Retires files, for retention and for drops. */
@NullMarked
package io.weir.upkeep.retention;

import org.jspecify.annotations.NullMarked;
