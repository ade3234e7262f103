/** Writes summaries, and deletes the records that they stand for. */
@NullMarked
package io.weir.upkeep.history;

import org.jspecify.annotations.NullMarked;
