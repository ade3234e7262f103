/** Publishing at a topic's owner: from a request's bytes to framed batches and verdicts. */
@NullMarked
package io.weir.sources.publish;

import org.jspecify.annotations.NullMarked;
