/** What a view is, as the lake stores it, and how it may change. */
@NullMarked
package io.weir.views.spec;

import org.jspecify.annotations.NullMarked;
