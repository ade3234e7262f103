package io.weir.api.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Judges an input by its first two lines, without consuming them. */
final class InputSniffer {
    private static final Map<String, String> SIGNATURES = Map.of(
            "PAR1",
            "a Parquet file",
            "PK\3\4",
            "a zip archive or an Excel workbook",
            "BZh",
            "bzip2 data (only gzip and zstd are unpacked)",
            "\u00fd7zXZ",
            "xz data (only gzip and zstd are unpacked)",
            "Obj\1",
            "an Avro file",
            "\u00d0\u00cf\21\u00e0",
            "an Excel workbook",
            "%PDF-",
            "a PDF file",
            "<",
            "XML or HTML");
    private static final Pattern JSON_MEMBER = Pattern.compile("[^\"]\" ?:");
    private static final int TAR_MAGIC_OFFSET = 257;

    private InputSniffer() {}

    /** Throws if the input is in another format. A first line that is only broken passes. */
    static void refuseOtherFormats(InputBuffer input, long start) throws IOException {
        String first = line(input, start);
        if (isTar(first)) {
            throw UnsupportedInputException.insteadOfJson("a tar archive");
        }
        String found = otherFormat(first);
        boolean delimited = isDelimited(first) && !isString(first);
        if (found == null && !delimited) {
            return;
        }
        String second = line(input, nextToken(input, start + first.length()));
        if (second.startsWith("{") || second.startsWith("[")) {
            return;
        }
        if (found != null) {
            throw UnsupportedInputException.insteadOfJson(found);
        }
        if (second.isEmpty() || isDelimited(second)) {
            throw new UnsupportedInputException(
                    "found CSV or other delimited text; expected JSON, or else --format csv, or Content-Type: text/csv over HTTP");
        }
    }

    /** What an input is that starts so, with a character for each byte, if it is known to be neither JSON nor CSV. */
    static @Nullable String otherFormat(String start) {
        return isTar(start)
                ? "a tar archive"
                : SIGNATURES.entrySet().stream()
                        .filter(signature -> start.startsWith(signature.getKey()))
                        .map(Map.Entry::getValue)
                        .findAny()
                        .orElse(null);
    }

    private static boolean isTar(String start) {
        return start.startsWith("ustar", TAR_MAGIC_OFFSET);
    }

    /** Whether the array that starts the input is the first of several lines that each hold a value. */
    static boolean isArrayPerLine(InputBuffer input, long start, int maxMessageBytes, boolean allowNan)
            throws IOException {
        long end = start;
        int last = '[';
        for (int b = last; b != '\n'; b = input.at(++end)) {
            if (b == InputBuffer.END || end - start > maxMessageBytes + 1L) {
                return false;
            }
            last = Splitter.isBlank(b) ? last : b;
        }
        if (JsonSplitter.continuesBelow(last)) {
            return false;
        }
        JsonBoundaryScanner scanner = new JsonBoundaryScanner(allowNan);
        scanner.scan(input.bytes(), input.index(start), input.index(end));
        int next = input.at(nextToken(input, end));
        return scanner.stop() == JsonBoundaryScanner.Stop.COMPLETE
                ? next != InputBuffer.END
                : next == '[' || next == '{';
    }

    private static boolean isDelimited(String line) {
        return line.chars().anyMatch(c -> ",;\t|".indexOf(c) >= 0)
                && !JSON_MEMBER.matcher(line).find();
    }

    private static boolean isString(String line) {
        byte[] bytes = line.strip().getBytes(ISO_8859_1);
        JsonBoundaryScanner scanner = new JsonBoundaryScanner(false);
        return scanner.scan(bytes, 0, bytes.length) == bytes.length;
    }

    private static long nextToken(InputBuffer input, long from) throws IOException {
        long at = from;
        while (at - from < InputBuffer.LOOK_AHEAD_BYTES && (input.at(at) == '\n' || Splitter.isBlank(input.at(at)))) {
            at++;
        }
        return at;
    }

    private static String line(InputBuffer input, long start) throws IOException {
        long end = start;
        while (end - start < InputBuffer.LOOK_AHEAD_BYTES
                && input.at(end) != '\n'
                && input.at(end) != InputBuffer.END) {
            end++;
        }
        return new String(input.bytes(), input.index(start), (int) (end - start), ISO_8859_1);
    }
}
