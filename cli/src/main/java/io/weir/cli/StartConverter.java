package io.weir.cli;

import io.weir.api.From;
import io.weir.api.v1.Start;
import io.weir.server.complete.TimeText;
import java.time.DateTimeException;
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
            return OFFSET.matcher(text).lookingAt() ? offsets(text) : From.time(TimeText.parse(text));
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

    private static TypeConversionException unreadable(String text) {
        return new TypeConversionException("expected earliest, latest, offsets such as 0:1500,1:900, or a time such as"
                + " 2026-03-01T10:00:00Z; found \"" + text + "\"");
    }
}
