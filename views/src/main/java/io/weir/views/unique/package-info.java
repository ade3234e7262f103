/** The table of a view with {@code unique}: which rows of the view it has, and in which files. */
@NullMarked
package io.weir.views.unique;

import org.jspecify.annotations.NullMarked;
