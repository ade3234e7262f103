/** The rules by which JSON values become typed values. */
@NullMarked
package io.weir.views.convert;

import org.jspecify.annotations.NullMarked;
