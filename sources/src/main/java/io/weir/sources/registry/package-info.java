/** Schema registries: Weir's own, in the lake, and others that a topic names. */
@NullMarked
package io.weir.sources.registry;

import org.jspecify.annotations.NullMarked;
