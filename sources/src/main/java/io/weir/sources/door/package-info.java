/** The front door: the servers of one JVM, and the checks that a message passes before its log. */
@NullMarked
package io.weir.sources.door;

import org.jspecify.annotations.NullMarked;
