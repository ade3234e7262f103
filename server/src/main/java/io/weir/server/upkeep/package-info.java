/** Backfills and drops, as a gRPC service. */
@NullMarked
package io.weir.server.upkeep;

import org.jspecify.annotations.NullMarked;
