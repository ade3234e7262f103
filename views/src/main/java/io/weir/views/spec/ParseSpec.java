package io.weir.views.spec;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;

/**
 * Strings that hold JSON.
 *
 * @param encoding what is undone first, in order
 */
public record ParseSpec(String path, List<Encoding> encoding) {
    /** A way in which JSON is packed. */
    public enum Encoding {
        BASE64,
        GZIP,
        ZSTD;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
