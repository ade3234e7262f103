/** Whether a table is complete, for schedulers. */
@NullMarked
package io.weir.server.complete;

import org.jspecify.annotations.NullMarked;
