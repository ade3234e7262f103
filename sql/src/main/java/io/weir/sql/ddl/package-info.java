/** Statements that attach a lake's Parquet files to other engines. */
@NullMarked
package io.weir.sql.ddl;

import org.jspecify.annotations.NullMarked;
