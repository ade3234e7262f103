/** Addresses and TLS. */
@NullMarked
package io.weir.server.transport;

import org.jspecify.annotations.NullMarked;
