/** CEL over a view's columns. The CEL library parses; checking and evaluation are here, because CEL's own know neither SQL's NULL nor exact decimals. */
@NullMarked
package io.weir.views.expr;

import org.jspecify.annotations.NullMarked;
