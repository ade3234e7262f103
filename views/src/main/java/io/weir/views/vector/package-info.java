/** Rows held column by column, between the extractor and the Parquet writer. */
@NullMarked
package io.weir.views.vector;

import org.jspecify.annotations.NullMarked;
