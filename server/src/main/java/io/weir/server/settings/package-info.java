/** What {@code weir apply} has changed of a running job, as the lake keeps it. */
@NullMarked
package io.weir.server.settings;

import org.jspecify.annotations.NullMarked;
