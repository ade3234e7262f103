/** The {@code weir} command and its subcommands. */
@NullMarked
package io.weir.job.cli;

import org.jspecify.annotations.NullMarked;
