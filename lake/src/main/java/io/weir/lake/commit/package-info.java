/** From batches to staged files to a decision to a manifest. */
@NullMarked
package io.weir.lake.commit;

import org.jspecify.annotations.NullMarked;
