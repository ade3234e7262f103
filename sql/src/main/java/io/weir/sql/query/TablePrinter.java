package io.weir.sql.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Aligns columns to the first rows. No value is cut: a longer one that comes later widens its column. */
final class TablePrinter implements Printer {
    private static final int SAMPLE_ROWS = 1000;
    private static final int SAMPLE_CHARACTERS = 1 << 20;
    private static final int MAX_PADDED_WIDTH = 400;
    private static final Pattern WIDE =
            Pattern.compile("[\\p{IsHan}\\p{IsHangul}\\u3000-\\u30FF\\uFF01-\\uFF60\\x{1F300}-\\x{1FAFF}]");

    private final List<String> names;
    private final Writer out;
    private final int sampleRows;
    private final int[] widths;
    private final boolean[] numeric;
    private final List<List<String>> waiting = new ArrayList<>();
    private long characters;
    private long rows;
    private boolean started;

    TablePrinter(List<String> names, Writer out, boolean live) {
        this.names = names.stream().map(TablePrinter::escape).toList();
        this.out = out;
        this.sampleRows = live ? 1 : SAMPLE_ROWS;
        this.widths = this.names.stream().mapToInt(TablePrinter::width).toArray();
        this.numeric = new boolean[widths.length];
    }

    @Override
    public void print(List<JsonNode> values) throws IOException {
        List<String> cells = new ArrayList<>();
        for (int column = 0; column < widths.length; column++) {
            String cell = escape(text(values.get(column)));
            cells.add(cell);
            widths[column] = Math.max(widths[column], Math.min(MAX_PADDED_WIDTH, width(cell)));
            numeric[column] |= values.get(column).isNumber();
            characters += cell.length();
        }
        waiting.add(cells);
        if (++rows >= sampleRows || characters >= SAMPLE_CHARACTERS) {
            drain();
        }
    }

    @Override
    public void finish() throws IOException {
        drain();
        out.write(rows == 1 ? "(1 row)\n" : "(" + rows + " rows)\n");
    }

    private void drain() throws IOException {
        if (!started) {
            started = true;
            line(names);
            out.write(Arrays.stream(widths).mapToObj("-"::repeat).collect(Collectors.joining("-+-", "", "\n")));
        }
        for (List<String> cells : waiting) {
            line(cells);
        }
        waiting.clear();
    }

    private void line(List<String> cells) throws IOException {
        for (int column = 0; column < widths.length; column++) {
            String cell = cells.get(column);
            String padding = " ".repeat(Math.max(0, widths[column] - width(cell)));
            boolean last = column == widths.length - 1;
            out.write(numeric[column] ? padding + cell : last ? cell : cell + padding);
            out.write(last ? "\n" : " | ");
        }
    }

    /** Bytes are mostly a JSON payload, which people want to read. */
    private static String text(JsonNode value) throws IOException {
        if (!value.isBinary()) {
            return value.isNull() ? "NULL" : JsonValues.text(value);
        }
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(value.binaryValue()))
                    .toString();
        } catch (CharacterCodingException notText) {
            return "x'" + HexFormat.of().formatHex(value.binaryValue()) + "'";
        }
    }

    /** A value must not break the line or drive the terminal. */
    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (int index = 0; index < text.length(); index++) {
            char character = text.charAt(index);
            if (character == '\n') {
                escaped.append("\\n");
            } else if (Character.isISOControl(character)) {
                escaped.append("\\u").append(HexFormat.of().toHexDigits(character));
            } else {
                escaped.append(character);
            }
        }
        return escaped.toString();
    }

    private static int width(String text) {
        return text.codePointCount(0, text.length())
                + (int) WIDE.matcher(text).results().count();
    }
}
