/** What bench/run.py runs on the JVM. */
@NullMarked
package io.weir.bench;

import org.jspecify.annotations.NullMarked;
