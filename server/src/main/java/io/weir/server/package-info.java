/** Puts every service and page behind one front door. */
@NullMarked
package io.weir.server;

import org.jspecify.annotations.NullMarked;
