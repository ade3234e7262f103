/** Splits files and request bodies into messages. */
@NullMarked
package io.weir.api.input;

import org.jspecify.annotations.NullMarked;
