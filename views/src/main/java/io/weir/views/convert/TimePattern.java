package io.weir.views.convert;

import java.text.Format;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.MonthDay;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pattern of {@link DateTimeFormatter}, with Weir's own reading of zones' names and of short or missing years. Threads may share one. */
public final class TimePattern {
    private static final Pattern TOKEN = Pattern.compile("(?s)'[^']*'|([A-Za-z])\\1*|.");
    private static final Pattern ZONE_NAME = Pattern.compile("z{1,4}|v|vvvv");
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    /** Far enough to meet a 29 February. */
    private static final int YEARS_AROUND = 4;

    private final List<String> tokens;
    private final int yearFrom;
    private final List<Format> parsers;
    private final TemporalAccessor sample;
    private final boolean lacksYear;

    /** Throws {@link IllegalArgumentException} or {@link DateTimeException} if it is no pattern. */
    TimePattern(String pattern, int yearFrom) {
        this.tokens = tokens(pattern);
        this.yearFrom = yearFrom;
        // Where a zone's name may stand, so may its id or an offset.
        DateTimeFormatter byId = formatter(DateTimeFormatterBuilder::appendZoneId);
        this.parsers = tokens.stream().anyMatch(ZONE_NAME.asMatchPredicate())
                ? List.of(formatter(ZoneNames::appendTo).toFormat(), byId.toFormat())
                : List.of(byId.toFormat());
        this.sample = byId.parse(byId.format(ZonedDateTime.of(2024, 11, 23, 22, 45, 56, 0, ZoneId.of("UTC"))));
        this.lacksYear = tokens.stream().noneMatch(token -> token.matches("[yuY]+"))
                && sample.isSupported(ChronoField.MONTH_OF_YEAR)
                && sample.isSupported(ChronoField.DAY_OF_MONTH);
    }

    /** Each run of one letter, each quoted text, and each other character. */
    public static List<String> tokens(String pattern) {
        return TOKEN.matcher(pattern).results().map(MatchResult::group).toList();
    }

    public static boolean hasShortYear(String pattern) {
        return tokens(pattern).stream().anyMatch(TimePattern::isShortYear);
    }

    private static boolean isShortYear(String token) {
        return token.equals("yy") || token.equals("uu");
    }

    private DateTimeFormatter formatter(Consumer<DateTimeFormatterBuilder> zone) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        StringBuilder plain = new StringBuilder();
        for (String token : tokens) {
            boolean year = isShortYear(token) && yearFrom != Conversion.DEFAULT_YEAR_FROM;
            if (!year && !ZONE_NAME.matcher(token).matches()) {
                plain.append(token);
                continue;
            }
            builder.appendPattern(plain.toString());
            plain.setLength(0);
            if (year) {
                builder.appendValueReduced(ChronoField.YEAR, 2, 2, yearFrom);
            } else {
                zone.accept(builder);
            }
        }
        // Strict, or 30 February would become the 29th. It then needs an era to go with "yyyy".
        return builder.appendPattern(plain.toString())
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.US)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    boolean givesDate() {
        return lacksYear || sample.query(TemporalQueries.localDate()) != null;
    }

    boolean givesTime() {
        return sample.query(TemporalQueries.localTime()) != null;
    }

    boolean hasPartOfTime() {
        return Stream.of(ChronoField.values()).anyMatch(field -> field.isTimeBased() && sample.isSupported(field));
    }

    /** Null if the text does not fit, which costs no exception. */
    @Nullable
    TemporalAccessor parse(String text) {
        for (Format parser : parsers) {
            ParsePosition position = new ParsePosition(0);
            if (parser.parseObject(text, position) instanceof TemporalAccessor parsed
                    && position.getIndex() == text.length()) {
                return parsed;
            }
        }
        return null;
    }

    /** A pattern with no year takes the one that puts the date nearest to ingest. */
    @Nullable
    LocalDate date(TemporalAccessor parsed, LongSupplier ingestedAtMicros) {
        if (!lacksYear) {
            return parsed.query(TemporalQueries.localDate());
        }
        try {
            MonthDay day = MonthDay.of(parsed.get(ChronoField.MONTH_OF_YEAR), parsed.get(ChronoField.DAY_OF_MONTH));
            long ingested = ingestedAtMicros.getAsLong();
            long sinceMidnight =
                    parsed.isSupported(ChronoField.MICRO_OF_DAY) ? parsed.getLong(ChronoField.MICRO_OF_DAY) : 0;
            int year = LocalDate.ofEpochDay(Math.floorDiv(ingested, MICROS_PER_DAY))
                    .getYear();
            return IntStream.rangeClosed(year - YEARS_AROUND, year + YEARS_AROUND)
                    .filter(day::isValidYear)
                    .mapToObj(day::atYear)
                    .min(Comparator.comparingLong(
                            date -> Math.abs(date.toEpochDay() * MICROS_PER_DAY + sinceMidnight - ingested)))
                    .filter(date -> !parsed.isSupported(ChronoField.DAY_OF_WEEK)
                            || parsed.get(ChronoField.DAY_OF_WEEK)
                                    == date.getDayOfWeek().getValue())
                    .orElse(null);
        } catch (DateTimeException noSuchDay) {
            return null;
        }
    }
}
