package io.weir.cli;

import com.google.protobuf.ByteString;
import io.weir.api.input.InputTooLargeException;
import io.weir.api.input.MessageReader;
import io.weir.api.input.UnsupportedInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The values of an erasure, from a file with one on each line. No error quotes a line. */
record ValueList(Path file, Map<ByteString, Long> lines) {
    private static final int MAX_VALUES = 100_000;
    private static final int MAX_VALUE_BYTES = 4096;
    private static final int MAX_FILE_BYTES = 8 << 20;

    /** {@code -} is standard input. */
    static ValueList read(Path file, InputStream standard) throws IOException {
        boolean isStandard = file.toString().equals("-");
        if (!isStandard) {
            InputFiles.checkReadable(file);
        }
        ValueList list = new ValueList(file, new LinkedHashMap<>());
        try (MessageReader reader = MessageReader.ofLines(
                isStandard ? standard : Files.newInputStream(file), MAX_VALUE_BYTES, MAX_FILE_BYTES)) {
            while (reader.next()) {
                if (reader.problem() != null) {
                    throw list.mistake(reader.line(), reader.problem());
                }
                list.add(ByteString.copyFrom(reader.bytes(), reader.start(), reader.length()), reader.line());
            }
        } catch (InputTooLargeException e) {
            throw new CommandFailure(
                    CommandFailure.MISUSED, file + ": has more than " + (MAX_FILE_BYTES >> 20) + " MiB; split it");
        } catch (UnsupportedInputException empty) {
            list.lines.clear();
        }
        if (list.lines.isEmpty()) {
            throw new CommandFailure(CommandFailure.MISUSED, file + ": has no value; expected one on each line");
        }
        return list;
    }

    private void add(ByteString bytes, long line) {
        String value = bytes.toStringUtf8().strip();
        // Read in any other way, it would match nothing, and so leave a person's data in place.
        if (!bytes.isValidUtf8()) {
            throw mistake(line, "is not UTF-8; save the file as UTF-8");
        }
        if (value.chars().anyMatch(Character::isISOControl)) {
            throw mistake(
                    line,
                    "has a tab or another control character; expected one value on each line, and lines that end in LF or CRLF");
        }
        if (!value.isEmpty()) {
            lines.putIfAbsent(ByteString.copyFromUtf8(value), line);
        }
        if (lines.size() > MAX_VALUES) {
            throw mistake(line, "is past the " + MAX_VALUES + " values that one erasure takes; split the file");
        }
    }

    private CommandFailure mistake(long line, String problem) {
        return new CommandFailure(CommandFailure.MISUSED, file + ", line " + line + ": " + problem);
    }
}
