/** Topics and their numbered definitions. */
@NullMarked
package io.weir.lake.topic;

import org.jspecify.annotations.NullMarked;
