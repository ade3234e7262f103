/** Saves what can be saved of a damaged log. */
@NullMarked
package io.weir.lake.salvage;

import org.jspecify.annotations.NullMarked;
