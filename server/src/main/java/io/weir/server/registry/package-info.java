/** Weir's schema registry, as clients and commands reach it. */
@NullMarked
package io.weir.server.registry;

import org.jspecify.annotations.NullMarked;
