/** What a topic's manifests add up to, and the summaries that store it. */
@NullMarked
package io.weir.lake.inventory;

import org.jspecify.annotations.NullMarked;
