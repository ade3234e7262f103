/** Takes each call to its topic's owner, in this JVM or another. */
@NullMarked
package io.weir.server.routing;

import org.jspecify.annotations.NullMarked;
