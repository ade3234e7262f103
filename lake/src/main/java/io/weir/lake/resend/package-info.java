/** What a topic remembers of its producers, to tell a resend from new data. */
@NullMarked
package io.weir.lake.resend;

import org.jspecify.annotations.NullMarked;
