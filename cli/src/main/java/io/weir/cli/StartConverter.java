package io.weir.cli;

import io.weir.api.From;
import io.weir.api.v1.Start;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a place in a topic as people write it. */
final class StartConverter implements ITypeConverter<Start> {
    static final String LABEL = "earliest|latest|P:OFFSET|TIME";

    private static final Pattern OFFSET = Pattern.compile("(\\d{1,9}):(\\d{1,18})");

    @Override
    public Start convert(String text) {
        if (text.equalsIgnoreCase("earliest")) {
            return From.earliest();
        }
        if (text.equalsIgnoreCase("latest")) {
            return From.latest();
        }
        try {
            return OFFSET.matcher(text).lookingAt() ? offsets(text) : From.time(time(text));
        } catch (DateTimeException e) {
            throw unreadable(text);
        }
    }

    private static Start offsets(String text) {
        Map<Integer, Long> offsets = new HashMap<>();
        for (String part : text.split(",", -1)) {
            Matcher offset = OFFSET.matcher(part.strip());
            if (!offset.matches()) {
                throw unreadable(text);
            }
            if (offsets.put(Integer.parseInt(offset.group(1)), Long.parseLong(offset.group(2))) != null) {
                throw new TypeConversionException("partition " + offset.group(1) + " is given twice");
            }
        }
        return From.offsets(offsets);
    }

    /** A time with no offset is in UTC, as everywhere in Weir. */
    private static Instant time(String text) {
        String iso = text.strip().replace(' ', 'T');
        if (iso.length() <= "2026-03-01".length()) {
            return LocalDate.parse(iso).atStartOfDay().toInstant(ZoneOffset.UTC);
        }
        TemporalAccessor time =
                DateTimeFormatter.ISO_DATE_TIME.parseBest(iso, OffsetDateTime::from, LocalDateTime::from);
        return time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
    }

    private static TypeConversionException unreadable(String text) {
        return new TypeConversionException("expected earliest, latest, offsets such as 0:1500,1:900, or a time such as"
                + " 2026-03-01T10:00:00Z; found \"" + text + "\"");
    }
}
