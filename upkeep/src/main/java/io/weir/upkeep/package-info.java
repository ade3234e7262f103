/** When a topic's upkeep runs, and what it consists of. */
@NullMarked
package io.weir.upkeep;

import org.jspecify.annotations.NullMarked;
