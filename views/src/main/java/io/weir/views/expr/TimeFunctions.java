package io.weir.views.expr;

import static io.weir.views.expr.ExprType.DATE;
import static io.weir.views.expr.ExprType.DURATION;
import static io.weir.views.expr.ExprType.INT;
import static io.weir.views.expr.ExprType.STRING;
import static io.weir.views.expr.ExprType.TIME;
import static io.weir.views.expr.ExprType.TIMESTAMP;
import static io.weir.views.expr.ExprType.ZONE;

import io.weir.views.convert.TimeReader;
import io.weir.views.json.MismatchException;
import io.weir.views.yaml.Quantities;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.function.ToLongFunction;

/** Parts of times, in UTC unless a zone is given, and their arithmetic. */
final class TimeFunctions {
    private TimeFunctions() {}

    static void addTo(Functions all) {
        addPart(all, "year", DATE, time -> time.getLong(ChronoField.YEAR));
        addPart(all, "month", DATE, time -> time.getLong(ChronoField.MONTH_OF_YEAR));
        addPart(all, "day", DATE, time -> time.getLong(ChronoField.DAY_OF_MONTH));
        addPart(all, "hour", TIME, time -> time.getLong(ChronoField.HOUR_OF_DAY));
        addPart(all, "minute", TIME, time -> time.getLong(ChronoField.MINUTE_OF_HOUR));
        addPart(all, "second", TIME, time -> time.getLong(ChronoField.SECOND_OF_MINUTE));

        // CEL's own, several of which count from 0.
        addPart(all, "getFullYear", DATE, time -> time.getLong(ChronoField.YEAR));
        addPart(all, "getMonth", DATE, time -> time.getLong(ChronoField.MONTH_OF_YEAR) - 1);
        addPart(all, "getDate", DATE, time -> time.getLong(ChronoField.DAY_OF_MONTH));
        addPart(all, "getDayOfMonth", DATE, time -> time.getLong(ChronoField.DAY_OF_MONTH) - 1);
        addPart(all, "getDayOfWeek", DATE, time -> time.getLong(ChronoField.DAY_OF_WEEK) % 7);
        addPart(all, "getDayOfYear", DATE, time -> time.getLong(ChronoField.DAY_OF_YEAR) - 1);
        addPart(all, "getHours", TIME, time -> time.getLong(ChronoField.HOUR_OF_DAY));
        addPart(all, "getMinutes", TIME, time -> time.getLong(ChronoField.MINUTE_OF_HOUR));
        addPart(all, "getSeconds", TIME, time -> time.getLong(ChronoField.SECOND_OF_MINUTE));
        addPart(all, "getMilliseconds", TIME, time -> time.getLong(ChronoField.MILLI_OF_SECOND));
        all.add("getHours", INT, a -> duration(a, 0).toHours(), DURATION);
        all.add("getMinutes", INT, a -> duration(a, 0).toMinutes(), DURATION);
        all.add("getSeconds", INT, a -> duration(a, 0).toMillis() / 1000, DURATION);
        all.add("getMilliseconds", INT, a -> duration(a, 0).toMillis() % 1000, DURATION);

        all.add("date", DATE, a -> zoned(a).toLocalDate(), TIMESTAMP);
        all.add("date", DATE, a -> zoned(a).toLocalDate(), TIMESTAMP, ZONE);
        all.add("time", TIME, a -> zoned(a).toLocalTime(), TIMESTAMP);
        all.add("time", TIME, a -> zoned(a).toLocalTime(), TIMESTAMP, ZONE);
        all.add("duration", DURATION, a -> parseDuration(a.text(0)), STRING);
        all.add("_+_", TIMESTAMP, a -> instant(a, 0).plus(duration(a, 1)), TIMESTAMP, DURATION);
        all.add("_+_", TIMESTAMP, a -> instant(a, 1).plus(duration(a, 0)), DURATION, TIMESTAMP);
        all.add("_+_", DURATION, a -> duration(a, 0).plus(duration(a, 1)), DURATION, DURATION);
        all.add("_-_", TIMESTAMP, a -> instant(a, 0).minus(duration(a, 1)), TIMESTAMP, DURATION);
        all.add("_-_", DURATION, a -> Duration.between(instant(a, 1), instant(a, 0)), TIMESTAMP, TIMESTAMP);
        all.add("_-_", DURATION, a -> duration(a, 0).minus(duration(a, 1)), DURATION, DURATION);
    }

    static ZoneId zone(String name) {
        try {
            return TimeReader.zone(name);
        } catch (IllegalArgumentException e) {
            throw new MismatchException(MismatchException.excerpt(String.valueOf(e.getMessage())));
        }
    }

    private static void addPart(Functions all, String name, ExprType alsoOf, ToLongFunction<TemporalAccessor> part) {
        Class<? extends TemporalAccessor> local = alsoOf.equals(DATE) ? LocalDate.class : LocalTime.class;
        all.add(name, INT, a -> part.applyAsLong(zoned(a)), TIMESTAMP);
        all.add(name, INT, a -> part.applyAsLong(zoned(a)), TIMESTAMP, ZONE);
        all.add(name, INT, a -> part.applyAsLong(a.get(0, local)), alsoOf);
    }

    private static ZonedDateTime zoned(Arguments arguments) {
        return instant(arguments, 0)
                .atZone(arguments.values().length > 1 ? arguments.get(1, ZoneId.class) : ZoneOffset.UTC);
    }

    private static Instant instant(Arguments arguments, int index) {
        return arguments.get(index, Instant.class);
    }

    private static Duration duration(Arguments arguments, int index) {
        return arguments.get(index, Duration.class);
    }

    private static Duration parseDuration(String text) {
        try {
            return text.startsWith("-") ? Quantities.duration(text.substring(1)).negated() : Quantities.duration(text);
        } catch (IllegalArgumentException e) {
            throw new MismatchException(
                    "expected a duration such as 90s or 1h30m, found \"" + MismatchException.excerpt(text) + "\"");
        }
    }
}
