/** One validating pass over JSON bytes, and paths into what it found. */
@NullMarked
package io.weir.views.json;

import org.jspecify.annotations.NullMarked;
