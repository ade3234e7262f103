/** Checks a lake against its manifests. It only reads, and may run beside a job. */
@NullMarked
package io.weir.upkeep.audit;

import org.jspecify.annotations.NullMarked;
