/** The positions of consumer groups, as the lake keeps them. */
@NullMarked
package io.weir.lake.group;

import org.jspecify.annotations.NullMarked;
