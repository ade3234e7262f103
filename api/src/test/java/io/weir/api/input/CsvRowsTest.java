package io.weir.api.input;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.io.input.InfiniteCircularInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvRowsTest {
    private static final List<String> NAMES = List.of("order_id", "city");
    private static final CsvOptions FOUND = CsvOptions.parse(null, null, null, NAMES);

    private static final CsvOptions NAMELESS = CsvOptions.parse(null, null, null, List.of());

    private static List<String> read(InputStream in, CsvOptions options) throws IOException {
        List<String> found = new ArrayList<>();
        try (MessageReader reader = MessageReader.ofCsv(in, options, 1000, Long.MAX_VALUE)) {
            while (reader.next()) {
                found.add(
                        reader.problem() == null
                                ? new String(reader.bytes(), reader.start(), reader.length(), UTF_8)
                                : reader.line() + ": " + reader.problem());
            }
        }
        return found;
    }

    private static List<String> read(String text, Charset charset, CsvOptions options) throws IOException {
        return read(new ByteArrayInputStream(text.getBytes(charset)), options);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order_id,city\n7,Zürich\n8,\n",
                "\uFEFForder_id;city\r\n7;Zürich\r\n8;\"\"",
                "order_id\tcity\r7\tZürich\r8\t\r",
                " Order ID ,CITY\n\n7,Zürich\n,\n8,\n\n",
                "Orders of March\n\norder_id,city\n7,Zürich\n8,\n",
                "\"Orders, of \"\"March\"\"\",\n,\norder_id,city\n7,Zürich\n8,\n",
                "Orders, of March\norder_id;city\n7;Zürich\n8;\n",
                "sep=;\norder_id;city\n7;Zürich\n8;\n",
                "order_id,city,\n7,Zürich,\n8,,\n",
                "order_id,city\n7,Zürich,\n8,,\n",
                "order_id, city\n7, \"Zürich\"\n8, \n",
            })
    void aFileAsPeopleSaveItGivesTheCleanRows(String text) throws IOException {
        assertThat(read(text, UTF_8, FOUND))
                .containsExactly("{\"order_id\":\"7\",\"city\":\"Zürich\"}", "{\"order_id\":\"8\"}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            name;price, EUR/lamp;1,5             | both ',' and ';' could be the delimiter; name it with --delimiter
            Exported 5 March, noon/a,b,c/1,2,3   | line 1 may not be the header: it has 2 cells
            From:,shop,,/a,b,c,d/1,2,3,4         | it has no name for column 3
            From:,shop/order_id,city/7,Bern      | a later line has more of the names
            7,Bern/8,Chur                        | it holds a number or a date
            price/1,5/2,5                        | --header-line
            name/Al/Bo/Smith, J                  | the file may have one column
            Al,Bern/Bo,Chur                      | it has none of the names that the topic reads
            city,b,city/1,2,3                     | the header names columns 1 and 3 alike
            city,b/1,2/3,"open/4,5               | line 3: a quote in this row is never closed
            {"a":1,"b":2}                        | found JSON
            //                                   | found empty input
            """)
    void aDoubtIsNamedAndNeverGuessed(String lines, String message) {
        assertThatThrownBy(() -> read(lines.replace('/', '\n'), UTF_8, FOUND))
                .isInstanceOf(UnsupportedInputException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ,name/x,Al/y,Bo/z,Cy                 | the line above it may be a title, or the header
            name/Smith, J/Doe, J/Roe, R          | the line above it may be a title, or the header
            Export;July;Page one/id;day;n/a;1;2/b;3;4 | the line below it has words where the others have numbers
            id,weight/none,kg/a,1/b,2            | as a header or units would
            """)
    void aTopicThatReadsNoNamesHasDoubtsToo(String lines, String message) {
        assertThatThrownBy(() -> read(lines.replace('/', '\n'), UTF_8, NAMELESS))
                .hasMessageContaining(message);
    }

    @Test
    void aStrayDelimiterIsNotTakenForOneAtTheEnd() throws IOException {
        assertThat(read(
                        "\uFEFF\"a\",b,c\n1,5,x\n2,1,200,\n\uFEFF\"a\",b,c\n3,7,\n",
                        UTF_8,
                        CsvOptions.parse(null, null, "1", List.of())))
                .containsExactly(
                        "{\"a\":\"1\",\"b\":\"5\",\"c\":\"x\"}",
                        "3: the row has 4 cells, and the header has 3",
                        "4: the row repeats the header",
                        "{\"a\":\"3\",\"b\":\"7\"}");
    }

    @Test
    void theOptionsSettleEachDoubt() throws IOException {
        assertThat(read("name;price, EUR\nlamp;1,5", UTF_8, CsvOptions.parse("semicolon", null, null, List.of("name"))))
                .containsExactly("{\"name\":\"lamp\",\"price, EUR\":\"1,5\"}");
        assertThat(read("From:,shop\n,2024\nx,y", UTF_8, CsvOptions.parse(null, null, "2", NAMES)))
                .containsExactly("{\"column_1\":\"x\",\"2024\":\"y\"}");
    }

    @Test
    void anEncodingIsNeverGuessed() throws IOException {
        String text = "city,n\nBern,1\nZürich,2\n";
        Charset windows = Charset.forName("windows-1252");
        List<String> clean = read(text, UTF_8, FOUND);
        assertThatThrownBy(() -> read(text, windows, FOUND))
                .hasMessageStartingWith("line 3: the text is not UTF-8; name its encoding with --encoding");
        assertThatThrownBy(() -> read(text, UTF_16LE, FOUND)).hasMessageContaining("--encoding");
        assertThat(read(text, windows, CsvOptions.parse(null, "windows-1252", null, NAMES)))
                .isEqualTo(clean);
        assertThat(read("\uFEFF" + text, UTF_16LE, FOUND)).isEqualTo(clean);
    }

    @Test
    void aBadRowIsRejectedAtItsLineAndTheOthersAreKept() throws IOException {
        assertThat(read(
                        "Title\ncity,b\n\"two\nlines\",1\nshort\n1,2,3\ncity,b\n" + "x".repeat(1000) + ",1\n5,6\n7,8",
                        UTF_8,
                        FOUND))
                .containsExactly(
                        "{\"city\":\"two\\nlines\",\"b\":\"1\"}",
                        "5: the row has 1 cell, and the header has 2",
                        "6: the row has 3 cells, and the header has 2",
                        "7: the row repeats the header",
                        "8: the message is larger than 1000 bytes (limits.message)",
                        "{\"city\":\"5\",\"b\":\"6\"}",
                        "{\"city\":\"7\",\"b\":\"8\"}");
    }

    @Test
    void aQuoteThatNeverClosesDoesNotFillTheHeap() {
        InputStream endless = new SequenceInputStream(
                new ByteArrayInputStream("a,b\n1,\"".getBytes(UTF_8)),
                new InfiniteCircularInputStream("2,3\n".getBytes(UTF_8)));
        assertThatThrownBy(() -> read(endless, NAMELESS))
                .hasMessageStartingWith("line 2: a quote in this row is never closed");
    }

    @Test
    void whatALibraryWritesIsReadBackOrRefusedWithAFlagThatSettlesIt() throws IOException {
        Random random = new Random(4);
        List<String> pieces = List.of("x", "7", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "é", "🏿", "\\", "'");
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            char delimiter = ",;\t".charAt(random.nextInt(3));
            List<String> header = IntStream.range(0, 2 + random.nextInt(4))
                    .mapToObj(column -> "c" + column)
                    .toList();
            StringBuilder text = new StringBuilder(random.nextBoolean() ? "\uFEFF" : "");
            List<String> expected = new ArrayList<>();
            try (CSVPrinter out = CSVFormat.EXCEL
                    .builder()
                    .setDelimiter(delimiter)
                    .setRecordSeparator(random.nextBoolean() ? "\n" : "\r\n")
                    .setQuoteMode(random.nextBoolean() ? QuoteMode.ALL : QuoteMode.MINIMAL)
                    .get()
                    .print(text)) {
                out.printRecord(header);
                for (int rows = random.nextInt(8); rows > 0; rows--) {
                    ObjectNode row = new ObjectMapper().createObjectNode();
                    List<String> cells = header.stream()
                            .map(name -> random.ints(random.nextInt(4), 0, pieces.size())
                                    .mapToObj(pieces::get)
                                    .collect(Collectors.joining()))
                            .toList();
                    out.printRecord(cells);
                    IntStream.range(0, cells.size())
                            .filter(column -> !cells.get(column).isEmpty())
                            .forEach(column -> row.put(header.get(column), cells.get(column)));
                    if (!String.join("", cells).isBlank()) {
                        expected.add(row.toString());
                    }
                }
            }
            assertThat(read(text.toString(), UTF_8, CsvOptions.parse(String.valueOf(delimiter), null, "1", NAMES)))
                    .as(text.toString())
                    .isEqualTo(expected);
            try {
                assertThat(read(text.toString(), UTF_8, NAMELESS))
                        .as(text.toString())
                        .isEqualTo(expected);
            } catch (UnsupportedInputException e) {
                assertThat(e).as(text.toString()).hasMessageContaining(" with --");
                refused++;
            }
        }
        assertThat(refused).isLessThan(30);
    }

    @Test
    void nanIsAValueOnlyForTheReaderThatAllowsIt() throws IOException {
        try (MessageReader reader = MessageReader.ofJsonWithNan(
                new ByteArrayInputStream("[NaN,{\"a\":-Infinity},-NaN]".getBytes(UTF_8)), 100, 100)) {
            List<Boolean> taken = new ArrayList<>();
            while (reader.next()) {
                taken.add(reader.problem() == null);
            }
            assertThat(taken).containsExactly(true, true, false);
        }
    }
}
