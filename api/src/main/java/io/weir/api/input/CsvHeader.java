package io.weir.api.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.ByteArrayOutputStream;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** The names of a CSV input's columns, which turn each row into a JSON object. */
final class CsvHeader {
    /** With those that cannot be seen, such as a byte order mark in the midst of joined files. */
    private static final Pattern SPACES = Pattern.compile("[\\s\\h\\uFEFF\\u200B]+");

    private final List<String> written;
    private final List<byte[]> prefixes = new ArrayList<>();

    /** @param wanted the names that the topic reads */
    CsvHeader(CsvLayout.Row row, List<String> wanted) throws UnsupportedInputException {
        written = row.cells().stream().map(CsvHeader::tidy).toList();
        Map<String, Integer> columns = new HashMap<>();
        for (String cell : written) {
            int column = prefixes.size() + 1;
            List<String> matches = wanted.contains(cell)
                    ? List.of(cell)
                    : matches(cell, wanted).stream()
                            .filter(name -> !written.contains(name))
                            .toList();
            if (matches.size() > 1) {
                throw new UnsupportedInputException(
                        "line " + row.line() + ": column " + column + " could be " + String.join(" or ", matches)
                                + ", which the topic both reads; write one of them in the header");
            }
            String name = cell.isEmpty() ? "column_" + column : matches.isEmpty() ? cell : matches.get(0);
            Integer earlier = columns.putIfAbsent(name, column);
            if (earlier != null) {
                throw new UnsupportedInputException("line " + row.line() + ": the header names columns " + earlier
                        + " and " + column + " alike, \"" + name.replaceAll("\\p{Cc}", "?")
                        + "\"; rename one, or name another line with --header-line");
            }
            prefixes.add(
                    ("\"" + new String(JsonStringEncoder.getInstance().quoteAsString(name)) + "\":\"").getBytes(UTF_8));
        }
    }

    private static String tidy(String cell) {
        return SPACES.matcher(cell).replaceAll(" ").strip();
    }

    /** The names from which a cell differs only in case or spaces. A space may stand for an underscore. */
    static List<String> matches(String cell, List<String> names) {
        if (names.isEmpty()) {
            return names;
        }
        String plain = folded(cell);
        List<String> spellings = List.of(plain.replace(" ", ""), plain.replace(' ', '_'));
        return names.stream()
                .filter(name ->
                        !plain.isEmpty() && spellings.contains(folded(name).replace(" ", "")))
                .toList();
    }

    private static String folded(String text) {
        return Normalizer.normalize(tidy(text), Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    }

    /** How many cells a row must have. A delimiter at the header's end asks for none. */
    int required() {
        int cells = written.size();
        while (cells > 1 && written.get(cells - 1).isEmpty()) {
            cells--;
        }
        return cells;
    }

    int width() {
        return written.size();
    }

    boolean isRepeatedBy(List<String> cells) {
        return cells.size() == written.size()
                && written.size() > 1
                && cells.get(0).contains(written.get(0))
                // After a byte order mark, a quote is part of the cell.
                && cells.stream()
                        .map(cell -> tidy(cell.startsWith("\uFEFF") ? cell.replace("\"", "") : cell))
                        .toList()
                        .equals(written);
    }

    byte[] json(List<String> cells) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write('{');
        for (int column = 0; column < Math.min(cells.size(), prefixes.size()); column++) {
            if (!cells.get(column).isEmpty()) {
                if (out.size() > 1) {
                    out.write(',');
                }
                out.writeBytes(prefixes.get(column));
                out.writeBytes(JsonStringEncoder.getInstance().quoteAsUTF8(cells.get(column)));
                out.write('"');
            }
        }
        out.write('}');
        return out.toByteArray();
    }
}
