/** Reads YAML that people wrote, and says where and why it is wrong. */
@NullMarked
package io.weir.views.yaml;

import org.jspecify.annotations.NullMarked;
