/** The audit, backfill, retention and drops, joined to Parquet, Iceberg and the front door. */
@NullMarked
package io.weir.job.upkeep;

import org.jspecify.annotations.NullMarked;
