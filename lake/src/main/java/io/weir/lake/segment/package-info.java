/** Segments, and the staging of every file that is derived from one. */
@NullMarked
package io.weir.lake.segment;

import org.jspecify.annotations.NullMarked;
