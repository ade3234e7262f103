/** The YAML file: what it may say, and reading it. */
@NullMarked
package io.weir.job.config;

import org.jspecify.annotations.NullMarked;
