/** The types of columns, and the shape of a table. */
@NullMarked
package io.weir.views.type;

import org.jspecify.annotations.NullMarked;
