/** The Java client. Start at {@link io.weir.api.WeirClient}. */
@NullMarked
package io.weir.api;

import org.jspecify.annotations.NullMarked;
