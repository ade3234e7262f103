/** The write-ahead log of a topic: its entries, and how an epoch's log is written, closed and trimmed. */
@NullMarked
package io.weir.lake.log;

import org.jspecify.annotations.NullMarked;
