package io.weir.views.yaml;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and sizes as people write them. Each method throws {@link IllegalArgumentException} for the user. */
public final class Quantities {
    private static final Pattern TERM = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) *([a-z]*) *");
    private static final Map<String, Long> MILLIS = Map.of(
            "ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L, "w", 604_800_000L);
    private static final Map<String, Long> BYTES = Map.of(
            "",
            1L,
            "b",
            1L,
            "kb",
            1000L,
            "mb",
            1_000_000L,
            "gb",
            1_000_000_000L,
            "tb",
            1_000_000_000_000L,
            "kib",
            1L << 10,
            "mib",
            1L << 20,
            "gib",
            1L << 30,
            "tib",
            1L << 40);

    private Quantities() {}

    /** Such as {@code 500ms}, {@code 1.5h} or {@code 1h30m}. */
    public static Duration duration(String text) {
        return Duration.ofMillis(sum(text, MILLIS, "a duration with its unit, such as 500ms, 60s, 5m, 24h or 30d"));
    }

    /** Such as {@code 1000}, {@code 64MB} or {@code 256MiB}. */
    public static long bytes(String text) {
        return sum(text.toLowerCase(Locale.ROOT), BYTES, "a size such as 512KiB, 256MiB or 8GiB");
    }

    private static long sum(String text, Map<String, Long> units, String expected) {
        Matcher term = TERM.matcher(text.strip());
        BigDecimal sum = BigDecimal.ZERO;
        do {
            Long unit = term.lookingAt() ? units.get(term.group(2)) : null;
            if (unit == null || (term.group(2).isEmpty() && term.end() - term.start() < term.regionEnd())) {
                throw new IllegalArgumentException("expected " + expected + ", found \"" + text + "\"");
            }
            sum = sum.add(new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(unit)));
            term.region(term.end(), term.regionEnd());
        } while (term.regionStart() < term.regionEnd());
        if (sum.compareTo(BigDecimal.valueOf(Long.MAX_VALUE / 1000)) > 0) {
            throw new IllegalArgumentException("\"" + text + "\" is too large");
        }
        return sum.longValue();
    }
}
