/** How far a topic and its views are complete. */
@NullMarked
package io.weir.upkeep.complete;

import org.jspecify.annotations.NullMarked;
