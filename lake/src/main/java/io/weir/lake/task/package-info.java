/** Background work: where it runs, and how it is retried. */
@NullMarked
package io.weir.lake.task;

import org.jspecify.annotations.NullMarked;
