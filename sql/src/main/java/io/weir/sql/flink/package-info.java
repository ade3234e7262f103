/** The lake as a Flink SQL catalog. */
@NullMarked
package io.weir.sql.flink;

import org.jspecify.annotations.NullMarked;
