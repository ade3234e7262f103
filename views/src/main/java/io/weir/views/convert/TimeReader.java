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
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;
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
    private static final String EPOCH_DAY = "epoch_day";

    /** Each is a thousandth of the one before. */
    public static final List<String> EPOCH_UNITS = List.of("epoch_s", "epoch_ms", "epoch_us", "epoch_ns");

    static final List<String> NAMES = Stream.of(List.of(ISO), EPOCH_UNITS, List.of(EPOCH_DAY))
            .flatMap(List::stream)
            .toList();

    private final Type.Scalar type;
    private final List<String> names;
    private final Format[] formats;
    private final Conversion conversion;
    private final ZoneId zone;
    private final IsoTime iso = new IsoTime();
    private final NumberText number = new NumberText();

    /** Why a format that fitted the text still gave no value. */
    private @Nullable String objection;

    /** Throws {@link IllegalArgumentException} for the user if a format cannot give the type. */
    TimeReader(Type.Scalar type, Conversion conversion) {
        List<String> given = conversion.formatsFor(FormatFamily.TIME);
        this.type = type;
        this.conversion = conversion;
        this.names = given.isEmpty() ? List.of(ISO) : given;
        this.zone = conversion.zone().normalized();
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
        throw new MismatchException("expected a " + TypeText.of(type) + " in the format " + String.join(" or ", names)
                + ", found " + found + advice(kind, text));
    }

    private String advice(JsonKind kind, Slice text) {
        boolean unformatted = names.equals(List.of(ISO));
        if (unformatted && number.read(text)) {
            return "; the unit of a number is never guessed, so set format to "
                    + (type == Type.Scalar.DATE ? "epoch_day, " : "") + "epoch_s, epoch_ms, epoch_us or epoch_ns";
        }
        if (kind != JsonKind.STRING || text.length() == 0 || text.length() > LONGEST_TEXT) {
            return "";
        }
        String written = text.toString();
        String fitting = CommonFormat.ALL.stream()
                .filter(format ->
                        (format.type() == Type.Scalar.TIME) == (type == Type.Scalar.TIME) && format.fits(written))
                .map(format -> '"' + format.pattern() + '"')
                .collect(Collectors.joining(" or "));
        return !fitting.isEmpty()
                ? "; try format: " + fitting
                : unformatted ? "; for another way of writing it, set format to a pattern" : "";
    }

    private Format format(String name) {
        if (name.equals(ISO)) {
            return this::readIso;
        }
        if (name.equals(EPOCH_DAY)) {
            if (type == Type.Scalar.TIME) {
                throw new IllegalArgumentException(name + " gives a date, not a time of day");
            }
            return this::readDay;
        }
        if (EPOCH_UNITS.contains(name)) {
            int scale = 6 - 3 * EPOCH_UNITS.indexOf(name);
            return text -> readEpoch(scale, text);
        }
        TimePattern pattern = pattern(name);
        return text -> readPattern(pattern, text.toString());
    }

    private TimePattern pattern(String name) {
        TimePattern pattern;
        try {
            pattern = new TimePattern(name, conversion.yearFrom());
        } catch (IllegalArgumentException | DateTimeException e) {
            String hint = Spelling.nearest(name, NAMES)
                    .map(meant -> "did you mean \"" + meant + "\"?")
                    .orElse("use " + String.join(", ", NAMES) + " or a pattern such as \"dd.MM.yyyy HH:mm\" ("
                            + e.getMessage() + ")");
            throw new IllegalArgumentException("unknown format \"" + name + "\"; " + hint, e);
        }
        if (type != Type.Scalar.TIME && !pattern.givesDate()) {
            throw new IllegalArgumentException(
                    "the pattern \"" + name + "\" gives no whole date; yyyy is the year, MM the month and dd the day");
        }
        if ((type == Type.Scalar.TIME || pattern.hasPartOfTime()) && !pattern.givesTime()) {
            throw new IllegalArgumentException("the pattern \"" + name
                    + "\" gives no whole time of day; HH is the hour, mm the minute and ss the second, and hh needs a");
        }
        return pattern;
    }

    private long readDay(Slice text) {
        if (!number.read(text) || !number.isExactAt(0)) {
            return NO_MATCH;
        }
        try {
            long day = number.toLong(text, 0, RoundingMode.UNNECESSARY);
            return isInRange(day) ? resolve(day, IsoTime.NO_TIME, IsoTime.NO_OFFSET, zone) : object(OUT_OF_RANGE);
        } catch (ArithmeticException e) {
            return object(OUT_OF_RANGE);
        }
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
        if (type == Type.Scalar.TIME) {
            return micros >= 0 && micros < MICROS_PER_DAY
                    ? micros
                    : object("is no time of day as " + String.join(" or ", names) + ", which counts from midnight");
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

    private long readPattern(TimePattern pattern, String text) {
        TemporalAccessor parsed = pattern.parse(text);
        if (parsed == null) {
            return NO_MATCH;
        }
        LocalTime time = parsed.query(TemporalQueries.localTime());
        long microOfDay = time == null ? IsoTime.NO_TIME : time.toNanoOfDay() / 1000;
        if (type == Type.Scalar.TIME) {
            return time == null ? NO_MATCH : microOfDay;
        }
        LocalDate date = pattern.date(parsed, conversion.ingestedAtMicros());
        if (date == null || !isInRange(date.toEpochDay())) {
            return date == null ? NO_MATCH : object(OUT_OF_RANGE);
        }
        ZoneOffset offset = parsed.query(TemporalQueries.offset());
        ZoneId named = parsed.query(TemporalQueries.zoneId());
        if (offset == null
                && named == null
                && type == Type.Scalar.TIMESTAMP
                && parsed.isSupported(ZoneNameField.INSTANCE)) {
            try {
                named = ZoneNames.resolve(
                        parsed, time == null ? date.atStartOfDay() : date.atTime(time), conversion.zone());
            } catch (DateTimeException e) {
                return object(String.valueOf(e.getMessage()));
            }
        }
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
