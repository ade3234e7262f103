package io.weir.lake.store;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * How to reach S3. What is null is left to the usual AWS settings of the environment.
 *
 * @param pathStyle whether the bucket is named in the path, and not in the host name
 */
public record S3Settings(
        @Nullable String endpoint,
        @Nullable String region,
        boolean pathStyle,
        @Nullable String accessKey,
        @Nullable String secretKey,
        @Nullable String sessionToken)
        implements Serializable {
    public static final S3Settings DEFAULTS = new S3Settings(null, null, false, null, null, null);

    @Override
    public String toString() {
        return "S3Settings[endpoint=" + endpoint + ", region=" + region + "]";
    }
}
