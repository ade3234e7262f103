/** Proposes a view for sample messages. */
@NullMarked
package io.weir.views.infer;

import org.jspecify.annotations.NullMarked;
