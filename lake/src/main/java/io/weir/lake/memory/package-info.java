/** How one JVM's heap is shared out. */
@NullMarked
package io.weir.lake.memory;

import org.jspecify.annotations.NullMarked;
