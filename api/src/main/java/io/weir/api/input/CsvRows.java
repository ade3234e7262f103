package io.weir.api.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyReader;
import org.jspecify.annotations.Nullable;

/** Gives the rows of CSV as JSON objects. A broken quote or character refuses the input, as nothing after it can be trusted. */
final class CsvRows implements MessageInput {
    private static final int SAMPLE_CHARS = 256 << 10;
    private static final int SIGNATURE_BYTES = 512;

    /** More than the parser reads ahead. */
    private static final int SLACK_CHARS = 64 << 10;

    /** Stands for bytes that the encoding has no character for. Sound text has it only as half of a pair. */
    private static final char UNDECODED = '\uDFFF';

    private static final Pattern JSON = Pattern.compile("[\\s\\[]*\\{\\s*\"");
    private static final String NAME_THE_ENCODING =
            "name its encoding with --encoding, or with charset in Content-Type over HTTP";

    private final CsvOptions options;
    private final int maxMessageBytes;
    private final long maxTotalBytes;
    private InputStream in;
    private Charset charset;
    private @Nullable Table table;
    private long linesAboveHeader;
    private long rowChars;
    private long line;
    private byte[] message = {};
    private @Nullable String problem;

    CsvRows(InputStream in, CsvOptions options, int maxMessageBytes, long maxTotalBytes) {
        this.in = in;
        this.options = options;
        this.charset = options.encoding();
        this.maxMessageBytes = maxMessageBytes;
        this.maxTotalBytes = maxTotalBytes;
    }

    @Override
    public boolean next() throws IOException {
        try {
            table = table == null ? open() : table;
            CsvLayout.Row row = nextRow(table.parser(), table.records());
            if (row != null) {
                take(row, table.header(), table.mostCells());
            }
            return row != null;
        } catch (DamagedArchiveException e) {
            throw new UnsupportedInputException("line " + Math.max(1, line) + " or later: " + e.getMessage());
        }
    }

    private Table open() throws IOException {
        in = new BufferedInputStream(InputDecoder.decompress(in, maxTotalBytes));
        in.mark(SIGNATURE_BYTES);
        String found = InputSniffer.otherFormat(new String(in.readNBytes(SIGNATURE_BYTES), ISO_8859_1));
        in.reset();
        BufferedReader text = new BufferedReader(decode());
        text.mark(SAMPLE_CHARS + 1);
        char[] first = new char[SAMPLE_CHARS];
        String sample = new String(first, 0, IOUtils.read(text, first));
        text.reset();
        if (found != null || sample.isBlank() || JSON.matcher(sample).lookingAt()) {
            throw new UnsupportedInputException("found "
                    + (found != null ? found : sample.isBlank() ? "empty input" : "JSON, which --format json reads")
                    + "; expected CSV with a header");
        }
        if (sample.lines().findFirst().orElse("").contains("\0")) {
            throw new UnsupportedInputException(
                    "line 1 has a NUL character, as binary data and UTF-16 with no byte order mark have; if it is text, "
                            + NAME_THE_ENCODING);
        }
        CsvLayout layout = CsvLayout.find(sample, sample.length() < SAMPLE_CHARS, options);
        linesAboveHeader = layout.headerLine() - 1;
        text.skip(startOfLine(sample, layout.headerLine()));
        CSVParser parser = CSVParser.parse(new RowBound(text), layout.format());
        Iterator<CSVRecord> records = parser.iterator();
        CsvLayout.Row header = nextRow(parser, records);
        if (header == null) {
            throw new UnsupportedInputException("found only empty rows; expected CSV with a header");
        }
        return new Table(parser, records, new CsvHeader(header, options.names()), layout.mostCells());
    }

    private Reader decode() throws IOException {
        BOMInputStream marked = BOMInputStream.builder()
                .setInputStream(in)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        charset = marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : charset;
        return new InputStreamReader(
                marked,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(String.valueOf(UNDECODED)));
    }

    private static int startOfLine(String sample, long number) throws UnsupportedInputException {
        return number == 1
                ? 0
                : Pattern.compile("\r\n|\r|\n")
                        .matcher(sample)
                        .results()
                        .skip(number - 2)
                        .findFirst()
                        .orElseThrow(() -> new UnsupportedInputException("there is no line " + number + " in the first "
                                + (SAMPLE_CHARS >> 10) + " KiB, where the header must be"))
                        .end();
    }

    /** Passes over empty rows. */
    private CsvLayout.@Nullable Row nextRow(CSVParser parser, Iterator<CSVRecord> records) throws IOException {
        while (true) {
            line = linesAboveHeader + parser.getCurrentLineNumber() + 1;
            rowChars = 0;
            try {
                if (!records.hasNext()) {
                    return null;
                }
            } catch (UncheckedIOException e) {
                throw e.getCause() instanceof CSVException
                        ? new UnsupportedInputException(
                                "line " + line
                                        + ": a quote in this row is never closed, or text follows the closing one; a quote inside a quoted cell is written twice")
                        : requireNonNull(e.getCause());
            }
            CsvLayout.Row row = new CsvLayout.Row(line, records.next().toList());
            for (String cell : row.cells()) {
                if (cell.indexOf(UNDECODED) >= 0 && cell.codePoints().anyMatch(character -> character == UNDECODED)) {
                    throw new UnsupportedInputException(
                            "line " + line + ": the text is not " + charset + "; " + NAME_THE_ENCODING);
                }
            }
            if (row.cells().stream().anyMatch(cell -> !cell.isBlank())) {
                return row;
            }
        }
    }

    private void take(CsvLayout.Row row, CsvHeader header, int mostCells) {
        List<String> cells = row.cells();
        message = header.json(cells);
        if (cells.size() < header.required()
                || (cells.size() > header.width() && (cells.size() > mostCells || !row.fits(header.width())))) {
            problem = "the row has " + cells.size() + (cells.size() == 1 ? " cell" : " cells") + ", and the header has "
                    + header.width();
        } else if (header.isRepeatedBy(cells)) {
            problem = "the row repeats the header";
        } else {
            problem = message.length > maxMessageBytes ? MessageInput.tooLarge(maxMessageBytes) : null;
        }
    }

    @Override
    public @Nullable String problem() {
        return problem;
    }

    @Override
    public long line() {
        return line;
    }

    @Override
    public byte[] bytes() {
        return message;
    }

    @Override
    public int start() {
        return 0;
    }

    @Override
    public int length() {
        return problem == null ? message.length : 0;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private record Table(CSVParser parser, Iterator<CSVRecord> records, CsvHeader header, int mostCells) {}

    /** The parser holds a whole row, and a quote that is never closed would make the rest of the input one. */
    private final class RowBound extends ProxyReader {
        RowBound(Reader text) {
            super(text);
        }

        @Override
        protected void afterRead(int count) throws IOException {
            rowChars += count;
            if (rowChars > (long) maxMessageBytes + SLACK_CHARS) {
                throw new UnsupportedInputException("line " + line + ": a quote in this row is never closed, or "
                        + MessageInput.tooLarge(maxMessageBytes));
            }
        }
    }
}
