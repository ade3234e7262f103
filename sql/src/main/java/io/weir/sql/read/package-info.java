/** A table's Parquet files as Flink's rows. */
@NullMarked
package io.weir.sql.read;

import org.jspecify.annotations.NullMarked;
