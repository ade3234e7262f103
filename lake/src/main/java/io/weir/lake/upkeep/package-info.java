/** Adds files to what is committed, and retires them. It runs at a topic's owner. */
@NullMarked
package io.weir.lake.upkeep;

import org.jspecify.annotations.NullMarked;
