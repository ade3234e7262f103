package io.weir.lake.chain;

import java.lang.annotation.ElementType;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a record that is stored with a checksum, because a changed digit in it would mislead in silence. */
@Target(ElementType.TYPE)
@java.lang.annotation.Retention(RetentionPolicy.RUNTIME)
public @interface Checksummed {
    /** The format that is written. Earlier ones are read too. */
    int format() default 1;
}
