/** The public record of each commit. */
@NullMarked
package io.weir.lake.manifest;

import org.jspecify.annotations.NullMarked;
