package io.weir.server.complete;

import io.weir.api.v1.CheckCompleteRequest;
import io.weir.lake.message.Micros;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;

/** Reads a time as people write it. One with no offset is in UTC, as everywhere in Weir. */
public final class TimeText {
    private static final int LAST_YEAR = 9999;

    private TimeText() {}

    /** Throws {@link DateTimeException}. */
    public static Instant parse(String text) {
        String iso = text.strip().replace(' ', 'T');
        if (iso.length() <= "2026-03-01".length()) {
            return LocalDate.parse(iso).atStartOfDay().toInstant(ZoneOffset.UTC);
        }
        TemporalAccessor time =
                DateTimeFormatter.ISO_DATE_TIME.parseBest(iso, OffsetDateTime::from, LocalDateTime::from);
        return time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
    }

    /** Sets {@code now} or a time. Throws {@link IllegalArgumentException} with a message for the user. */
    public static CheckCompleteRequest.Builder setUntil(CheckCompleteRequest.Builder request, String text) {
        try {
            if (!text.equalsIgnoreCase("now")) {
                Instant time = parse(text);
                if (Math.abs(time.atOffset(ZoneOffset.UTC).getYear()) > LAST_YEAR) {
                    throw new DateTimeException(text);
                }
                request.setUntilMicros(Micros.of(time));
            }
            return request;
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "expected now, or a time such as 2026-03-01T10:00:00Z; found \"" + text + "\"", e);
        }
    }
}
