/** What can go wrong with a lake, and how an operator is told. */
@NullMarked
package io.weir.lake.error;

import org.jspecify.annotations.NullMarked;
