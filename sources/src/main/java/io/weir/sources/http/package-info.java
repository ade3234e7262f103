/** The HTTP side of the front door. */
@NullMarked
package io.weir.sources.http;

import org.jspecify.annotations.NullMarked;
