/** What {@code weir repair} does. */
@NullMarked
package io.weir.upkeep.repair;

import org.jspecify.annotations.NullMarked;
