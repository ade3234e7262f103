/** Changes to a running job. */
@NullMarked
package io.weir.server.apply;

import org.jspecify.annotations.NullMarked;
