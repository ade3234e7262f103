/** Who is calling, and what each token may do. */
@NullMarked
package io.weir.server.auth;

import org.jspecify.annotations.NullMarked;
