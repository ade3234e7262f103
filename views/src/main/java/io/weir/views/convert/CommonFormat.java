package io.weir.views.convert;

import io.weir.views.type.Type;
import java.util.List;
import java.util.stream.Stream;

/** A pattern in which people and programs often write times, for suggesting to a user. */
public final class CommonFormat {
    private static final List<String> DATES = List.of(
            "d.M.yyyy",
            "d/M/yyyy",
            "M/d/yyyy",
            "d-M-yyyy",
            "M-d-yyyy",
            "yyyy/M/d",
            "d MMM yyyy",
            "d-MMM-yyyy",
            "d MMMM yyyy",
            "MMM d, yyyy",
            "MMMM d, yyyy");
    private static final List<String> TIMES = List.of("H:mm", "H:mm:ss", "h:mm a", "h:mm:ss a");
    private static final List<String> WHOLE = List.of(
            "dd/MMM/yyyy:HH:mm:ss Z",
            "EEE, d MMM yyyy HH:mm:ss Z",
            "EEE, d MMM yyyy HH:mm:ss z",
            "EEE MMM dd HH:mm:ss Z yyyy",
            "EEE MMM ppd HH:mm:ss yyyy",
            "EEE MMM dd HH:mm:ss z yyyy",
            "yyyy-MM-dd HH:mm:ss z",
            "yyyy-MM-dd h:mm:ss a",
            "MMM ppd HH:mm:ss");

    public static final List<CommonFormat> ALL = Stream.of(
                    DATES.stream(),
                    TIMES.stream(),
                    DATES.stream().flatMap(date -> TIMES.stream().map(time -> date + " " + time)),
                    WHOLE.stream())
            .flatMap(patterns -> patterns.map(CommonFormat::new))
            .toList();

    private final String pattern;
    private final TimePattern compiled;

    private CommonFormat(String pattern) {
        this.pattern = pattern;
        this.compiled = new TimePattern(pattern, Conversion.DEFAULT_YEAR_FROM);
    }

    public String pattern() {
        return pattern;
    }

    public Type.Scalar type() {
        return !compiled.givesDate()
                ? Type.Scalar.TIME
                : compiled.givesTime() ? Type.Scalar.TIMESTAMP : Type.Scalar.DATE;
    }

    /** Whether the text has this form. It may still name no time, as a zone may be unclear. */
    public boolean fits(String text) {
        return compiled.parse(text) != null;
    }
}
