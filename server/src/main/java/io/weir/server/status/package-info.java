/** What `weir status`, the status page and the metrics tell, and how it is found out. */
@NullMarked
package io.weir.server.status;

import org.jspecify.annotations.NullMarked;
