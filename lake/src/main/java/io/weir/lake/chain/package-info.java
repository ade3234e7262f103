/** JSON records, and numbered chains of them. */
@NullMarked
package io.weir.lake.chain;

import org.jspecify.annotations.NullMarked;
