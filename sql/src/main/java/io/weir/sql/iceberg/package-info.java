/** Iceberg metadata over the lake's own Parquet files, derived from its manifests. */
@NullMarked
package io.weir.sql.iceberg;

import org.jspecify.annotations.NullMarked;
