/** The jobs that have run on a lake, and where the latest can be reached. */
@NullMarked
package io.weir.lake.run;

import org.jspecify.annotations.NullMarked;
