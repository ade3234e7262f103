/** The tables of a lake, and what each commit does to them. */
@NullMarked
package io.weir.sql.table;

import org.jspecify.annotations.NullMarked;
