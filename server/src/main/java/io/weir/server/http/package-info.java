/** The HTTP side of the front door. */
@NullMarked
package io.weir.server.http;

import org.jspecify.annotations.NullMarked;
