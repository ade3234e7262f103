/** The lake sink: writers, one aggregator and one committer, each a thin shell around a class of the lake. */
@NullMarked
package io.weir.sinks.lake;

import org.jspecify.annotations.NullMarked;
