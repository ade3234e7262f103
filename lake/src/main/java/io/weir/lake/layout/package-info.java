/** The names of topics, and the paths that follow from them. */
@NullMarked
package io.weir.lake.layout;

import org.jspecify.annotations.NullMarked;
