/** The job: its graph, what its tasks share, and the two ways to start it. */
@NullMarked
package io.weir.job;

import org.jspecify.annotations.NullMarked;
