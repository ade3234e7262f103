/** A topic's chain of decisions, through which every change to its tables goes. */
@NullMarked
package io.weir.lake.decision;

import org.jspecify.annotations.NullMarked;
