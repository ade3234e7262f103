/** A view compiled to turn messages into rows. */
@NullMarked
package io.weir.views.extract;

import org.jspecify.annotations.NullMarked;
