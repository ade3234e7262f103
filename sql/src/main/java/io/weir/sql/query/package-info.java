/** Runs Flink SQL on a lake in this process, and prints the answers. */
@NullMarked
package io.weir.sql.query;

import org.jspecify.annotations.NullMarked;
