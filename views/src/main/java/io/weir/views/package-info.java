/** Schemas and views: the check on publish, the stored tables, and the files of a segment. */
@NullMarked
package io.weir.views;

import org.jspecify.annotations.NullMarked;
