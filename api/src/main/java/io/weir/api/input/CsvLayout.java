package io.weir.api.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * A CSV input's delimiter and the line of its header, as its first rows show them. A doubt is never settled by a guess.
 *
 * @param spaced whether a space follows each delimiter, and so is no part of a value
 * @param mostCells how many a row may have: more than the header if most rows end with a delimiter too many
 */
record CsvLayout(char delimiter, boolean spaced, long headerLine, int mostCells) {
    private static final String DELIMITERS = ",;\t|";
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R");
    private static final Pattern DATA = Pattern.compile("[-+]?\\d[-\\d.,:/TZ+ ]*");
    private static final int ROWS_NEAR_TOP = 20;

    /** @param whole whether the sample is all of the input */
    static CsvLayout find(String sample, boolean whole, CsvOptions options) throws IOException {
        Matcher hint = EXCEL_HINT.matcher(sample);
        boolean hinted = hint.lookingAt();
        String delimiters =
                options.delimiter() != null ? options.delimiter().toString() : hinted ? hint.group(1) : DELIMITERS;
        long firstLine = options.headerLine() > 0 ? options.headerLine() : hinted ? 2 : 1;
        List<Reading> readings = new ArrayList<>();
        for (int index = 0; index < delimiters.length(); index++) {
            readings.add(Reading.of(sample, whole, delimiters.charAt(index), firstLine, options.headerLine() > 0));
        }
        Reading best = choose(readings);
        if (best.rows().isEmpty()) {
            return new CsvLayout(best.delimiter(), false, firstLine, 0);
        }
        Row header = options.headerLine() > 0 ? best.rows().get(0) : header(best, options.names());
        List<String> later = header.cells().subList(1, header.cells().size());
        return new CsvLayout(
                best.delimiter(),
                !later.isEmpty() && later.stream().allMatch(cell -> cell.startsWith(" ")),
                header.line(),
                mostCells(header, best.rows()));
    }

    /** In any other file, an empty cell too many is what a stray delimiter has pushed out. */
    private static int mostCells(Row header, List<Row> rows) {
        int width = header.cells().size();
        List<Integer> below = rows.stream()
                .filter(row -> row.line() > header.line() && row.fits(width))
                .map(row -> row.cells().size())
                .sorted()
                .toList();
        return below.isEmpty() ? width : below.get((below.size() - 1) / 2);
    }

    CSVFormat format() {
        return CSVFormat.RFC4180
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(spaced)
                .get();
    }

    private static Reading choose(List<Reading> readings) throws UnsupportedInputException {
        List<Reading> ranked = readings.stream()
                .filter(reading -> reading.width() > 1)
                .sorted(Comparator.comparingLong(Reading::score).reversed())
                .toList();
        if (ranked.size() > 1) {
            Reading first = ranked.get(0);
            Reading second = ranked.get(1);
            if (first.score() == second.score()
                    || (first.misfits() > 0 && second.misfits() == 0 && 2 * second.score() > first.score())) {
                throw new UnsupportedInputException(
                        "both " + show(first.delimiter()) + " and " + show(second.delimiter())
                                + " could be the delimiter; name it with --delimiter, or ?delimiter= over HTTP");
            }
        }
        return ranked.isEmpty() ? readings.get(0) : ranked.get(0);
    }

    private static String show(char delimiter) {
        return delimiter == '\t' ? "tab" : "'" + delimiter + "'";
    }

    /** A title is a row in which only one cell is not empty. */
    private static Row header(Reading reading, List<String> names) throws UnsupportedInputException {
        List<Row> rows = reading.rows();
        int titles = reading.width() == 1
                ? 0
                : (int) rows.stream().takeWhile(row -> row.filled() == 1).count();
        if (titles == rows.size()) {
            throw doubt(rows.get(0), "no row has more than one cell that is not empty");
        }
        Row header = rows.get(titles);
        List<Row> below = rows.subList(titles + 1, rows.size());
        if (titles > below.size()
                || rows.subList(0, titles).stream().anyMatch(title -> title.known(names) > header.known(names))) {
            throw doubt(header, "the lines above it may be titles, or the file may have one column");
        }
        if (titles == 1
                && header.line() == rows.get(0).line() + 1
                && header.known(names) == 0
                && rows.get(0).mayBeHeader(reading.width())) {
            throw doubt(header, "the line above it may be a title, or the header");
        }
        if (below.stream().filter(row -> !row.fits(header.cells().size())).count() * 2 > below.size()) {
            throw doubt(
                    header,
                    "it has " + header.cells().size() + " cells, and most rows below it have " + reading.width());
        }
        if (reading.width() == 1
                && !below.isEmpty()
                && below.get(0).line() > header.line() + 1
                && header.known(names) == 0) {
            throw doubt(header, "an empty line follows it, as one would a title");
        }
        if (header.known(names) < 2 && header.hasData()) {
            throw doubt(header, "it holds a number or a date, as a row of data would");
        }
        if (below.stream().limit(ROWS_NEAR_TOP).anyMatch(row -> row.known(names) > Math.max(1, header.known(names)))) {
            throw doubt(header, "a later line has more of the names that the topic reads");
        }
        List<Row> later = below.stream().skip(1).limit(ROWS_NEAR_TOP).toList();
        if (later.size() > 1
                && !below.get(0).hasData()
                && IntStream.range(0, header.cells().size())
                        .anyMatch(column ->
                                below.get(0).has(column) && later.stream().allMatch(row -> row.hasData(column)))) {
            throw doubt(
                    header, "the line below it has words where the others have numbers, as a header or units would");
        }
        // A first column with no name is how data frames write their index.
        for (int column : IntStream.range(1, header.cells().size()).toArray()) {
            if (!header.has(column) && below.stream().anyMatch(row -> row.has(column))) {
                throw doubt(header, "it has no name for column " + (column + 1));
            }
        }
        if (!names.isEmpty() && header.known(names) == 0) {
            throw doubt(header, "it has none of the names that the topic reads");
        }
        return header;
    }

    private static UnsupportedInputException doubt(Row header, String why) {
        return new UnsupportedInputException("line " + header.line() + " may not be the header: " + why
                + "; name the header's line with --header-line, or ?header_line= over HTTP");
    }

    /** A row of the input, and the line on which it starts. */
    record Row(long line, List<String> cells) {
        long filled() {
            return IntStream.range(0, cells.size()).filter(this::has).count();
        }

        boolean has(int column) {
            return column < cells.size() && !cells.get(column).isBlank();
        }

        boolean hasData() {
            return IntStream.range(0, cells.size()).anyMatch(this::hasData);
        }

        boolean hasData(int column) {
            return column < cells.size()
                    && DATA.matcher(cells.get(column).strip()).matches();
        }

        /** For a row with one cell that is not empty: that of a file with one column, or of two with a name missing. */
        boolean mayBeHeader(int width) {
            return width == 2 || (cells.size() == 1 && cells.get(0).strip().matches("\\S+"));
        }

        /** Empty cells at the end are only a delimiter too many. */
        boolean fits(int width) {
            return cells.size() >= width && IntStream.range(width, cells.size()).noneMatch(this::has);
        }

        long known(List<String> names) {
            return cells.stream()
                    .filter(cell -> !CsvHeader.matches(cell, names).isEmpty())
                    .count();
        }
    }

    /**
     * The sample's rows under one delimiter.
     *
     * @param width the commonest number of cells above one
     * @param misfits the rows of another width, after the first of that one
     */
    private record Reading(char delimiter, List<Row> rows, int width, long misfits) {
        static Reading of(String sample, boolean whole, char delimiter, long firstLine, boolean headerKnown)
                throws IOException {
            List<Row> rows = new ArrayList<>();
            String text = sample.lines().skip(firstLine - 1).collect(Collectors.joining("\n"));
            // Lenient, since a title's quotes need not pair up, and the real parse names what is broken.
            CSVFormat format = new CsvLayout(delimiter, false, 0, 0)
                    .format()
                    .builder()
                    .setLenientEof(true)
                    .setTrailingData(true)
                    .get();
            try (CSVParser parser = CSVParser.parse(text, format)) {
                long line = firstLine;
                for (Iterator<CSVRecord> records = parser.iterator();
                        records.hasNext();
                        line = firstLine + parser.getCurrentLineNumber()) {
                    rows.add(new Row(line, records.next().toList()));
                }
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
            if (!whole && rows.size() > 1) {
                rows.remove(rows.size() - 1);
            }
            rows.removeIf(row -> row.filled() == 0);
            Map<Integer, Long> widths = rows.stream()
                    .limit(headerKnown ? 1 : rows.size())
                    .map(row -> row.cells().size())
                    .filter(cells -> cells > 1)
                    .collect(Collectors.groupingBy(cells -> cells, TreeMap::new, Collectors.counting()));
            int width = widths.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .orElse(1);
            long misfits = rows.stream()
                    .dropWhile(row -> row.cells().size() != width)
                    .filter(row -> !row.fits(width))
                    .count();
            return new Reading(delimiter, rows, width, misfits);
        }

        long score() {
            return rows.stream().filter(row -> row.fits(width)).count() - misfits;
        }
    }
}
