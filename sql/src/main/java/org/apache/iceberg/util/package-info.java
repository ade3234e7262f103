/** One class that stands in for Iceberg's own. */
@NullMarked
package org.apache.iceberg.util;

import org.jspecify.annotations.NullMarked;
