/** Warnings about views that load, but probably do not mean what they say. */
@NullMarked
package io.weir.views.lint;

import org.jspecify.annotations.NullMarked;
