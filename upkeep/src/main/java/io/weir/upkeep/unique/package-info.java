/** Keeps one row for each key in the tables of views with {@code unique}. */
@NullMarked
package io.weir.upkeep.unique;

import org.jspecify.annotations.NullMarked;
