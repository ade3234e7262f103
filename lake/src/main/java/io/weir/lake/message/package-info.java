/** Messages as framed bytes, the one form they have from the front door to the segment. */
@NullMarked
package io.weir.lake.message;

import org.jspecify.annotations.NullMarked;
