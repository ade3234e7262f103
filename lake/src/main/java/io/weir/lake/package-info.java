/** The lake as a whole, and the limits that apply to it. */
@NullMarked
package io.weir.lake;

import org.jspecify.annotations.NullMarked;
