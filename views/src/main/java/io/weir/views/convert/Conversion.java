package io.weir.views.convert;

import io.weir.views.json.MismatchException;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/**
 * A column's options, which apply to every part of its type.
 *
 * @param formats tried in order; none means ISO 8601
 * @param rounding {@code UNNECESSARY} where a decimal is not to be rounded
 * @param maxBytes the most heap that one message's lists and maps may take
 */
public record Conversion(List<String> formats, ZoneId zone, RoundingMode rounding, long maxBytes) {
    public static final long DEFAULT_MAX_BYTES = 64 << 20;
    public static final Conversion PLAIN =
            new Conversion(List.of(), ZoneOffset.UTC, RoundingMode.UNNECESSARY, DEFAULT_MAX_BYTES);

    public Conversion withMaxBytes(long bytes) {
        return new Conversion(formats, zone, rounding, bytes);
    }

    /** Throws {@link MismatchException} if a message has grown too large, so that it cannot take the heap from the others. */
    public void checkSize(long heapBytes) {
        if (heapBytes > maxBytes) {
            throw new MismatchException("the rows of this one message take more than " + (maxBytes >> 20)
                    + " MiB; a view allows a quarter of its limits.max_memory, and at least 64 MiB");
        }
    }
}
