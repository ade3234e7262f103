package io.weir.api.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageReaderTest {
    private static final String A = "{\"n\":1,\"city\":\"Zürich 😀\"}";
    private static final String B = "{\"n\":2}";
    private static final String CLEAN = A + "\n" + B + "\n";
    private static final String HUGE = "{\"text\":\"" + "x".repeat(200_000) + "\"}";

    static Stream<byte[]> savedForms() throws IOException {
        return Stream.of(
                utf8(CLEAN),
                utf8("\uFEFF" + A + "\r\n\r\n  \r\n" + B),
                utf8("\uFEFF" + A + "\n\uFEFF" + B + "\n"),
                utf8(A + "\r" + B + "\r"),
                utf8("\u001e" + A + "\n\u001e" + B + "\n"),
                utf8(A + B),
                utf8(" " + A + " \t" + B + " "),
                utf8("[" + A + "," + B + "]\n\n"),
                utf8("[\n  " + A + ",\n  " + B + ",\n]"),
                utf8("[" + A + "\n," + B + "\n]"),
                utf8("[" + A + "][" + B + "]"),
                ("\uFEFF" + CLEAN).getBytes(UTF_16LE),
                ("\uFEFF" + CLEAN).getBytes(UTF_16BE),
                CLEAN.getBytes(UTF_16LE),
                CLEAN.getBytes(UTF_16BE),
                gzip(utf8(CLEAN)),
                gzip(("\uFEFF" + CLEAN).getBytes(UTF_16LE)),
                join(gzip(utf8(A + "\n")), gzip(new byte[0]), gzip(utf8(B)), new byte[7]),
                Zstd.compress(utf8(CLEAN)),
                join(Zstd.compress(utf8(A + "\n")), Zstd.compress(utf8(B))));
    }

    @ParameterizedTest
    @MethodSource("savedForms")
    void everySavedFormGivesTheSameMessages(byte[] input) throws IOException {
        Reading reading = Reading.of(input);
        assertThat(reading.problems()).isEmpty();
        assertThat(reading.messages()).containsExactly(A, B);
    }

    @Test
    void prettyValuesKeepTheirBytesAndFirstLine() throws IOException {
        Reading reading = Reading.of("\n{\n  \"a\": [\n    1\n  ]\n}{\n  \"b\": 2\n}\n\"text, too\"\n-1.5e3");
        assertThat(reading.messages())
                .containsExactly("{\n  \"a\": [\n    1\n  ]\n}", "{\n  \"b\": 2\n}", "\"text, too\"", "-1.5e3");
        assertThat(reading.lines()).containsExactly(2L, 6L, 9L, 10L);
    }

    @Test
    void anArrayIsSplitUnlessItIsTheFirstOfSeveralLines() throws IOException {
        assertThat(Reading.of("[1,[2]]\n").messages()).containsExactly("1", "[2]");
        assertThat(Reading.of("[1,2]\n[3]\n").messages()).containsExactly("[1,2]", "[3]");
        assertThat(Reading.of("[[1,2],\n[3]]").messages()).containsExactly("[1,2]", "[3]");
        assertThat(Reading.of(B + "\n[3]").messages()).containsExactly(B, "[3]");
        assertThat(Reading.of("1\n[2]").messages()).containsExactly("1", "[2]");
        assertThat(Reading.of("// a note\n[\n1,\n2\n]").messages()).containsExactly("1", "2");
        assertThat(Reading.of("[INFO] started\n" + B).messages()).containsExactly(B);
        assertThat(Reading.of("[1,2\n[3]\n").messages()).containsExactly("[3]");
        assertThat(Reading.of("[]")).isEqualTo(new Reading(List.of(), List.of(), List.of()));
        assertThat(Reading.of("[" + (B + ",").repeat(20_000) + B + "]").messages())
                .hasSize(20_001)
                .containsOnly(B);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"a":1,}       | expected a name in double quotes but found '}' (JSON allows no trailing comma) at column 8
            {"a":NaN}      | expected a value but found 'N' (JSON has no NaN, Infinity or None; see allow_nan) at column 6
            // a note      | expected a value but found '/' (JSON has no comments) at column 1
            {"a":01}       | expected ',' or '}' but found '1' at column 7
            {"a":1}}       | expected the end of the line but found '}' at column 8
            {"a":"C:\\dir"} | expected an escape such as \\n or \\\\ but found 'd' at column 10
            "b":2}         | expected the end of the line but found ':' at column 4
            200 OK         | expected the end of the line but found 'O' at column 5
            {"a":          | the line is cut off before the value ends
            {"a":[         | the line is cut off before the value ends
            {"a":"te       | the value is cut off
            """)
    void aBrokenLineIsRejectedAlone(String broken, String reason) throws IOException {
        Reading reading = Reading.of(A + "\n" + broken + "\n" + B + "\n");
        assertThat(reading.messages()).containsExactly(A, B);
        assertThat(reading.problems()).containsExactly("2: not valid JSON: " + reason);
        assertThat(Reading.of(broken + "\r\n" + B + "\r\n").messages()).containsExactly(B);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\n  \"a\": oops,\n  \"b\": [\n    {\"x\": 1}\n  ],\n  \"c\": [\n    7\n  ]\n}",
                "{\n  \"b\": [\n    {\"x\": 1}\n",
                "{\n  \"b\": [\noops\n    {\"x\": 1}\n  ]\n}",
                "{\n  \"b\":",
                "{\n\"b\": [\n{\n\"x\": oops\n},\n{\n\"x\": 2\n}\n]\n}",
                "{\"b\":[\n{\"x\":1},\n{\"x\":oops},\n{\"x\":3}\n]}"
            })
    void aBrokenPrettyObjectLeaksNoFragment(String broken) throws IOException {
        String pretty = "{\n  \"n\": 2\n}";
        Reading reading = Reading.of(A + "\n" + broken + "\n" + pretty + "\n" + B);
        assertThat(reading.messages()).containsExactly(A, pretty, B);
        assertThat(reading.problems())
                .singleElement()
                .asString()
                .startsWith("2: ")
                .contains("; lines 2 to ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[%s,{\"a\":oops,\"b\":[{\"x\":1},\"]\"]},%s]",
                "[%s,,%s]",
                "[\n%s,\n{\"a\":\"cut,\n%s\n]",
                "[\n  %s,\n  {\n    \"a\": [\n      {\"x\": 1}\n    oops\n  },\n  %s\n]",
                "[ %s, {\n  \"a\" : oops\n}, %s ]",
                "[%s,%s",
                "[%s,%s,12",
                "[%s,%s,{\"a\":[1,"
            })
    void aBrokenElementIsRejectedAlone(String array) throws IOException {
        Reading reading = Reading.of(array.formatted(A, B));
        assertThat(reading.messages()).containsExactly(A, B);
        assertThat(reading.problems()).hasSize(1);
    }

    @Test
    void textThatIsNotUnicodeIsRejectedByName() throws IOException {
        Reading latin1 = Reading.of(("{\"a\":\"Zürich\"}\n" + B).getBytes(ISO_8859_1));
        assertThat(latin1.messages()).containsExactly(B);
        assertThat(latin1.problems()).singleElement().asString().startsWith("1: not valid UTF-8");
    }

    @ParameterizedTest
    @ValueSource(ints = {0xd8, 0xdc})
    void halfAUtf16CharacterCostsItsLine(int highByte) throws IOException {
        byte[] input = ("\uFEFF{\"a\":\"?\"}\n" + B + "\n" + A).getBytes(UTF_16BE);
        input[14] = (byte) highByte;
        Reading reading = Reading.of(Arrays.copyOf(input, input.length - 1));
        assertThat(reading.messages()).containsExactly(B);
        assertThat(reading.problemLines()).containsExactly(1, 3);
        assertThat(reading.problems()).allMatch(problem -> problem.contains("half a UTF-16 character"));
    }

    static Stream<String> oversizedForms() {
        return Stream.of(
                A + "\n" + HUGE + "\n" + B,
                A + HUGE + B,
                "[" + A + "," + HUGE + "," + B + "]",
                A + "\n" + HUGE.substring(0, 150_000) + "\n" + B,
                A + "\n{\"a\":" + HUGE + ",\"b\":\n" + B,
                A + "\n{\n  \"a\": " + HUGE + ",\n  \"b\": [\n    1\n  ]\n}\n" + B,
                A + "\n{\"a\":[\n" + "{\"x\":1},\n".repeat(20_000) + "{\"x\":1}\n]}\n" + B,
                A + "\n{\n  \"a\": [\n" + "    1,\n".repeat(20_000) + "    1\n" + B);
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("oversizedForms")
    void anOversizedMessageIsRejectedAlone(String input) throws IOException {
        Reading reading = Reading.of(input);
        assertThat(reading.messages()).containsExactly(A, B);
        assertThat(reading.problems()).singleElement().asString().contains("larger than 1000 bytes (limits.message)");
    }

    @Test
    void theLimitItselfIsAllowed() throws IOException {
        String fits = "\"" + "x".repeat(998) + "\"";
        Reading reading = Reading.of(fits + "\n\"x" + fits.substring(1) + "\n" + "1".repeat(1000));
        assertThat(reading.lines()).containsExactly(1L, 3L);
        assertThat(reading.problemLines()).containsExactly(2);
    }

    @Test
    void memoryStaysBoundedOnALineWithNoEnd() throws IOException {
        byte[] input = utf8("{\"a\":\"" + "x".repeat(5 << 20) + "\n" + " ".repeat(5 << 20) + B);
        try (MessageReader reader = new MessageReader(new ByteArrayInputStream(input), 1000, Long.MAX_VALUE)) {
            assertThat(reader.next() && reader.next()).isTrue();
            assertThat(reader.length()).isEqualTo(B.length());
            assertThat(reader.bytes().length).isLessThan(300_000);
        }
    }

    @Test
    void manyCutOffLinesAreNotEachReadToTheEnd() throws IOException {
        byte[] input = utf8("{\"a\":\n".repeat(300_000) + B);
        Reading reading = Reading.of(new MessageReader(new ByteArrayInputStream(input), 8 << 20, Long.MAX_VALUE));
        assertThat(reading.messages()).containsExactly(B);
        assertThat(reading.problems()).hasSize(300_000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            ``                      # empty input
            `\uFEFF \\n\\n`           # empty input
            id,name\\n1,Ann\\n        # CSV
            "id";"name"\\n"1";"Ann"  # CSV
            1,2\\n3,4                # CSV
            <?xml version="1.0"?>   # XML
            PAR1abc                 # a Parquet file
            """)
    void otherFormatsAreRefusedByName(String input, String found) {
        assertThatThrownBy(() -> Reading.of(input.replace("\\n", "\n")))
                .isInstanceOf(UnsupportedInputException.class)
                .hasMessageStartingWith("found " + found)
                .hasMessageContaining("expected JSON");
    }

    @Test
    void aCutOffArchiveKeepsWhatCameBeforeAndSaysSo() throws IOException {
        List<String> lines =
                IntStream.range(0, 40_000).mapToObj(n -> "{\"n\":" + n + "}").toList();
        byte[] plain = utf8(String.join("\n", lines));
        for (byte[] archive : List.of(gzip(plain), Zstd.compress(plain))) {
            for (int kept : new int[] {5, archive.length * 2 / 3, archive.length - 1}) {
                Reading reading = Reading.of(Arrays.copyOf(archive, kept));
                assertThat(reading.messages())
                        .hasSizeGreaterThanOrEqualTo(kept == 5 ? 0 : 10_000)
                        .isEqualTo(lines.subList(0, reading.messages().size()));
                assertThat(reading.problems()).singleElement().asString().contains("data is cut off here");
            }
        }
    }

    @Test
    void damageToGzipIsReported() throws IOException {
        byte[] archive = gzip(utf8(CLEAN));
        Reading followed = Reading.of(join(archive, utf8(B)));
        assertThat(followed.messages()).containsExactly(A, B);
        assertThat(followed.problems())
                .containsExactly("3: the gzip data cannot be read from here on: Input is not in the .gz format.");
        archive[archive.length - 6] ^= 1;
        assertThat(Reading.of(archive).problems()).singleElement().asString().contains("CRC32 error");
    }

    @Test
    void noCutOrChangedByteOfGzipLosesAMessageSilently() throws IOException {
        byte[] first = gzip(utf8(A + "\n"));
        byte[] archive = join(first, gzip(utf8(B + "\n")));
        for (int at = 2; at < archive.length; at++) {
            byte[] changed = archive.clone();
            changed[at] ^= 0x10;
            for (byte[] input : at == first.length ? List.of(changed) : List.of(changed, Arrays.copyOf(archive, at))) {
                Reading reading = Reading.of(new MessageReader(new ByteArrayInputStream(input), 100, 10_000));
                if (reading.problems().isEmpty()) {
                    assertThat(reading.messages()).as("byte %d", at).containsExactly(A, B);
                }
            }
        }
    }

    @Test
    void aFailingSourceIsNotTakenForDamagedGzip() throws IOException {
        InputStream source = new SequenceInputStream(
                new ByteArrayInputStream(gzip(utf8(B + "\n"))), new BrokenInputStream(new EOFException("unplugged")));
        MessageReader reader = new MessageReader(source, 100, 100);
        assertThat(reader.next()).isTrue();
        assertThat(reader.problem()).isNull();
        assertThatThrownBy(reader::next).isExactlyInstanceOf(EOFException.class).hasMessage("unplugged");
    }

    @Test
    void theTotalIsCountedAfterDecompression() throws IOException {
        byte[] archive = gzip(utf8((B + "\n").repeat(1000)));
        assertThat(Reading.of(new MessageReader(new ByteArrayInputStream(archive), 100, 8000))
                        .messages())
                .hasSize(1000);
        assertThatThrownBy(() -> Reading.of(new MessageReader(new ByteArrayInputStream(archive), 100, 7999)))
                .isInstanceOf(InputTooLargeException.class)
                .hasMessageContaining("limits.request");
    }

    static Stream<byte[]> oneLine() throws IOException {
        return Stream.of(
                utf8("1\n"),
                utf8("{}\n"),
                utf8("oops\n"),
                utf8(A + "\r\n"),
                utf8("[\n" + B + ",\n"),
                "\uFEFF1\n".getBytes(UTF_16LE),
                gzip(utf8(B + "\n")),
                Zstd.compress(utf8(B + "\n")));
    }

    @ParameterizedTest
    @MethodSource("oneLine")
    void aWholeLineIsGivenWithoutReadingOn(byte[] line) throws IOException {
        InputStream silent = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("would wait");
            }
        };
        MessageReader reader =
                new MessageReader(new SequenceInputStream(new ByteArrayInputStream(line), silent), 100, 100);
        assertThat(reader.next()).isTrue();
        assertThatThrownBy(reader::next).hasMessage("would wait");
    }

    @Test
    void lineModeTakesAnyText() throws IOException {
        byte[] input = gzip(utf8("\uFEFFa,b\r\n\n {x\n123456\n12345\r\n" + "y".repeat(99_999) + "\nlast"));
        Reading reading = Reading.of(MessageReader.ofLines(new ByteArrayInputStream(input), 5, Long.MAX_VALUE));
        assertThat(reading.messages()).containsExactly("a,b", " {x", "12345", "last");
        assertThat(reading.lines()).containsExactly(1L, 3L, 5L, 7L);
        assertThat(reading.problemLines()).containsExactly(4, 6);
        assertThatThrownBy(() -> Reading.of(MessageReader.ofLines(InputStream.nullInputStream(), 5, 5)))
                .isInstanceOf(UnsupportedInputException.class);
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(plain);
        }
        return bytes.toByteArray();
    }

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Stream.of(parts).forEach(bytes::writeBytes);
        return bytes.toByteArray();
    }
}
