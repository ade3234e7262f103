/** Rows as text: JSON for people, and CSV. */
@NullMarked
package io.weir.views.text;

import org.jspecify.annotations.NullMarked;
