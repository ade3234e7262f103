package io.weir.views.convert;

import io.weir.views.json.MismatchException;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * A column's options, which apply to every part of its type.
 *
 * @param formats each part tries those of its {@link FormatFamily} in order
 * @param yearFrom the first year that two digits can mean
 * @param ingestedAtMicros of the message in hand, for a time that has no year
 * @param rounding {@code UNNECESSARY} where a decimal is not to be rounded
 * @param maxBytes the most heap that one message's lists and maps may take
 */
public record Conversion(
        List<String> formats,
        ZoneId zone,
        int yearFrom,
        LongSupplier ingestedAtMicros,
        RoundingMode rounding,
        long maxBytes) {
    public static final long DEFAULT_MAX_BYTES = 64 << 20;
    public static final int DEFAULT_YEAR_FROM = 2000;
    public static final Conversion PLAIN = new Conversion(
            List.of(),
            ZoneOffset.UTC,
            DEFAULT_YEAR_FROM,
            Conversion::noMessage,
            RoundingMode.UNNECESSARY,
            DEFAULT_MAX_BYTES);

    public Conversion withMaxBytes(long bytes) {
        return new Conversion(formats, zone, yearFrom, ingestedAtMicros, rounding, bytes);
    }

    /** For values that are in no message. */
    public Conversion forConstants(List<String> newFormats) {
        return new Conversion(newFormats, zone, yearFrom, Conversion::noMessage, rounding, maxBytes);
    }

    private static long noMessage() {
        throw new MismatchException("needs a year; write it in ISO 8601");
    }

    List<String> formatsFor(FormatFamily family) {
        return formats.stream()
                .filter(format -> FormatFamily.of(format) == family)
                .toList();
    }

    /** Throws {@link MismatchException} if a message has grown too large, so that it cannot take the heap from the others. */
    public void checkSize(long heapBytes) {
        if (heapBytes > maxBytes) {
            throw new MismatchException("the rows of this one message take more than " + (maxBytes >> 20)
                    + " MiB; a view allows a quarter of its limits.max_memory, and at least 64 MiB");
        }
    }
}
