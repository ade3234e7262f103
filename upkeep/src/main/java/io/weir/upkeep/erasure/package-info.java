/** Finds the messages of one person, and takes them out of every file. */
@NullMarked
package io.weir.upkeep.erasure;

import org.jspecify.annotations.NullMarked;
