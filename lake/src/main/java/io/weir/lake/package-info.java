/** The lake's layout and the encoding of its records. */
@NullMarked
package io.weir.lake;

import org.jspecify.annotations.NullMarked;
