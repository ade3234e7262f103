/** The FLIP-27 source: a thin shell around the topics' owners. */
@NullMarked
package io.weir.sources.flink;

import org.jspecify.annotations.NullMarked;
