/** Builds a view for messages that were committed without it. */
@NullMarked
package io.weir.upkeep.backfill;

import org.jspecify.annotations.NullMarked;
