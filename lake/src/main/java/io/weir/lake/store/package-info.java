/** Where bytes are kept: a folder or a bucket behind one interface. */
@NullMarked
package io.weir.lake.store;

import org.jspecify.annotations.NullMarked;
