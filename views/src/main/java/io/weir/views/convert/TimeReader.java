package io.weir.views.convert;

import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.yaml.Spelling;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a date, a time or a timestamp by a column's formats, as days or microseconds. */
public final class TimeReader {
    public static final String ISO = "iso8601";

    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final long NO_MATCH = Long.MIN_VALUE;
    private static final int LONGEST_TEXT = 200;
    private static final String OUT_OF_RANGE = "is outside the years 1 to 9999";
    private static final List<String> NAMES = List.of(ISO, "epoch_s", "epoch_ms", "epoch_us", "epoch_ns");

    private final Type.Scalar type;
    private final List<String> names;
    private final Format[] formats;
    private final ZoneId zone;
    private final IsoTime iso = new IsoTime();
    private final NumberText number = new NumberText();

    /** Why a format that fitted the text still gave no value. */
    private @Nullable String objection;

    /** Throws {@link IllegalArgumentException} for the user if a format cannot give the type. */
    TimeReader(Type.Scalar type, List<String> names, ZoneId zone) {
        this.type = type;
        this.names = names.isEmpty() ? List.of(ISO) : names;
        this.zone = zone.normalized();
        this.formats = this.names.stream().map(this::format).toArray(Format[]::new);
    }

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    public static ZoneId zone(String name) {
        try {
            return ZoneId.of(name);
        } catch (DateTimeException e) {
            String hint = Spelling.nearest(name, new TreeSet<>(ZoneId.getAvailableZoneIds()))
                    .map(meant -> "did you mean \"" + meant + "\"?")
                    .orElse("use a name such as Europe/Berlin, or an offset such as +05:30");
            throw new IllegalArgumentException("unknown zone \"" + name + "\"; " + hint, e);
        }
    }

    /** Whether a day, counted from 1970, is in the years 1 to 9999. */
    public static boolean isInRange(long epochDay) {
        return epochDay >= FIRST_DAY && epochDay <= LAST_DAY;
    }

    long read(JsonKind kind, Slice text) {
        objection = null;
        if ((kind == JsonKind.STRING || kind == JsonKind.NUMBER) && text.trim().length() <= LONGEST_TEXT) {
            for (Format format : formats) {
                long value = format.read(text);
                if (value != NO_MATCH) {
                    return value;
                }
            }
        }
        String found = Converter.describe(kind, text);
        if (objection != null) {
            throw new MismatchException(found + " " + objection);
        }
        boolean unitUnknown = type != Type.Scalar.TIME && names.equals(List.of(ISO)) && number.read(text);
        throw new MismatchException("expected a " + TypeText.of(type) + " in the format " + String.join(" or ", names)
                + ", found " + found
                + (unitUnknown
                        ? "; the unit of a number is never guessed, so set format to epoch_s, epoch_ms, epoch_us or epoch_ns"
                        : ""));
    }

    private Format format(String name) {
        int known = NAMES.indexOf(name);
        if (known == 0) {
            return this::readIso;
        }
        if (known < 0) {
            DateTimeFormatter pattern = pattern(name);
            return text -> readPattern(pattern, text.toString());
        }
        if (type == Type.Scalar.TIME) {
            throw new IllegalArgumentException(name + " gives a timestamp or a date, not a time of day");
        }
        int scale = 9 - 3 * known;
        return text -> readEpoch(scale, text);
    }

    private DateTimeFormatter pattern(String name) {
        DateTimeFormatter pattern;
        TemporalAccessor sample;
        try {
            // Strict, or 30 February would become the 29th. It then needs an era to go with "yyyy".
            pattern = new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(name)
                    .parseDefaulting(ChronoField.ERA, 1)
                    .toFormatter(Locale.US)
                    .withResolverStyle(ResolverStyle.STRICT);
            sample = pattern.parse(pattern.format(ZonedDateTime.of(2024, 11, 23, 22, 45, 56, 0, ZoneId.of("UTC"))));
        } catch (IllegalArgumentException | DateTimeException e) {
            String hint = Spelling.nearest(name, NAMES)
                    .map(meant -> "did you mean \"" + meant + "\"?")
                    .orElse("use " + String.join(", ", NAMES) + " or a pattern such as \"dd.MM.yyyy HH:mm\" ("
                            + e.getMessage() + ")");
            throw new IllegalArgumentException("unknown format \"" + name + "\"; " + hint, e);
        }
        if (type != Type.Scalar.TIME && sample.query(TemporalQueries.localDate()) == null) {
            throw new IllegalArgumentException(
                    "the pattern \"" + name + "\" gives no whole date; yyyy is the year, MM the month and dd the day");
        }
        boolean partOfTime =
                Stream.of(ChronoField.values()).anyMatch(field -> field.isTimeBased() && sample.isSupported(field));
        if ((type == Type.Scalar.TIME || partOfTime) && sample.query(TemporalQueries.localTime()) == null) {
            throw new IllegalArgumentException("the pattern \"" + name
                    + "\" gives no whole time of day; HH is the hour, mm the minute and ss the second, and hh needs a");
        }
        return pattern;
    }

    private long readIso(Slice text) {
        if (type == Type.Scalar.TIME) {
            return iso.readTime(text) ? iso.microOfDay() : NO_MATCH;
        }
        return iso.readDateTime(text) ? resolve(iso.epochDay(), iso.microOfDay(), iso.offsetSeconds(), zone) : NO_MATCH;
    }

    private long readEpoch(int scale, Slice text) {
        if (!number.read(text)) {
            return NO_MATCH;
        }
        long micros;
        try {
            micros = number.toLong(text, scale, RoundingMode.FLOOR);
        } catch (ArithmeticException e) {
            return object(OUT_OF_RANGE);
        }
        if (!isInRange(Math.floorDiv(micros, MICROS_PER_DAY))) {
            return object(OUT_OF_RANGE + " as " + String.join(" or ", names) + "; is it in another unit?");
        }
        if (type == Type.Scalar.TIMESTAMP) {
            return micros;
        }
        Instant instant = Instant.ofEpochSecond(Math.floorDiv(micros, MICROS_PER_SECOND));
        long local = micros + zone.getRules().getOffset(instant).getTotalSeconds() * MICROS_PER_SECOND;
        return date(Math.floorDiv(local, MICROS_PER_DAY), Math.floorMod(local, MICROS_PER_DAY));
    }

    private long readPattern(DateTimeFormatter pattern, String text) {
        TemporalAccessor parsed;
        try {
            parsed = pattern.parse(text);
        } catch (DateTimeException e) {
            return NO_MATCH;
        }
        LocalDate date = parsed.query(TemporalQueries.localDate());
        LocalTime time = parsed.query(TemporalQueries.localTime());
        long microOfDay = time == null ? IsoTime.NO_TIME : time.toNanoOfDay() / 1000;
        if (type == Type.Scalar.TIME) {
            return time == null ? NO_MATCH : microOfDay;
        }
        if (date == null || !isInRange(date.toEpochDay())) {
            return date == null ? NO_MATCH : object(OUT_OF_RANGE);
        }
        ZoneOffset offset = parsed.query(TemporalQueries.offset());
        ZoneId named = parsed.query(TemporalQueries.zoneId());
        return resolve(
                date.toEpochDay(),
                microOfDay,
                offset == null ? IsoTime.NO_OFFSET : offset.getTotalSeconds(),
                named == null ? zone : named);
    }

    private long resolve(long epochDay, long microOfDay, int offsetSeconds, ZoneId localZone) {
        if (type == Type.Scalar.DATE) {
            return date(epochDay, microOfDay);
        }
        long local = epochDay * MICROS_PER_DAY + Math.max(0, microOfDay);
        long micros;
        if (offsetSeconds != IsoTime.NO_OFFSET) {
            micros = local - offsetSeconds * MICROS_PER_SECOND;
        } else if (localZone instanceof ZoneOffset fixed) {
            micros = local - fixed.getTotalSeconds() * MICROS_PER_SECOND;
        } else if (microOfDay == IsoTime.NO_TIME) {
            micros = LocalDate.ofEpochDay(epochDay).atStartOfDay(localZone).toEpochSecond() * MICROS_PER_SECOND;
        } else {
            List<ZoneOffset> offsets = localZone
                    .getRules()
                    .getValidOffsets(
                            LocalDateTime.ofEpochSecond(Math.floorDiv(local, MICROS_PER_SECOND), 0, ZoneOffset.UTC));
            if (offsets.size() != 1) {
                return object((offsets.isEmpty() ? "does not exist in " : "occurs twice in ") + localZone
                        + ", where the clocks change then");
            }
            micros = local - offsets.get(0).getTotalSeconds() * MICROS_PER_SECOND;
        }
        return isInRange(Math.floorDiv(micros, MICROS_PER_DAY)) ? micros : object(OUT_OF_RANGE);
    }

    private long date(long epochDay, long microOfDay) {
        if (microOfDay > 0) {
            return object("has a time of day, which a date would lose; read it as a timestamp");
        }
        return isInRange(epochDay) ? epochDay : object(OUT_OF_RANGE);
    }

    private long object(String why) {
        objection = why;
        return NO_MATCH;
    }

    private interface Format {
        long read(Slice text);
    }
}
