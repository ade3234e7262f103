/** Writes vectors and batches as Parquet files, a column at a time. */
@NullMarked
package io.weir.views.parquet;

import org.jspecify.annotations.NullMarked;
