/** The one owner of a topic: it recovers the topic, gives offsets, writes the log and feeds the job. */
@NullMarked
package io.weir.lake.owner;

import org.jspecify.annotations.NullMarked;
