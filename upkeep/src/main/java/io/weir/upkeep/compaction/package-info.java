/** Merges small files. */
@NullMarked
package io.weir.upkeep.compaction;

import org.jspecify.annotations.NullMarked;
