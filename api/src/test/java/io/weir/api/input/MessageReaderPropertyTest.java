package io.weir.api.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MessageReaderPropertyTest {
    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
    private static final ObjectWriter PRETTY =
            JSON.writer(new DefaultPrettyPrinter().withArrayIndenter(new DefaultIndenter("  ", "\n")));
    private static final List<Object> SCALARS =
            Arrays.asList(null, true, false, 0, -12, 1.5e30, "", "a\"b\\", "}\n{", "é€", "[1, 2]", "plain words here");

    private final Random random = new Random(7);

    @Test
    void cutOffLinesNeverCostAGoodOne() throws IOException {
        for (int round = 0; round < 3000; round++) {
            List<String> lines = new ArrayList<>();
            List<String> good = new ArrayList<>();
            List<Integer> cut = new ArrayList<>();
            for (int line = 1; line <= 6; line++) {
                String text = JSON.writeValueAsString(object(2));
                if (random.nextInt(3) == 0) {
                    text = text.substring(0, 1 + random.nextInt(text.length() - 1));
                    cut.add(line);
                } else {
                    good.add(text);
                }
                lines.add(text);
            }
            String input = String.join(random.nextBoolean() ? "\n" : "\r\n", lines);
            Reading reading = Reading.of(input);
            assertThat(reading.messages()).as(input).isEqualTo(good);
            assertThat(reading.problemLines()).as(input).isEqualTo(cut);
        }
    }

    @Test
    void damageInsideAPrettyObjectCostsThatObjectAlone() throws IOException {
        for (int round = 0; round < 3000; round++) {
            String before = PRETTY.writeValueAsString(object(2));
            String after = PRETTY.writeValueAsString(object(2));
            String whole = PRETTY.writeValueAsString(object(2));
            int at = 1 + random.nextInt(whole.length() - 1);
            String damaged = whole.substring(0, at) + (random.nextBoolean() ? "" : "\0" + whole.substring(at));
            String input = before + "\n" + damaged + "\n" + after;
            Reading reading = Reading.of(input);
            assertThat(reading.messages()).as(input).containsExactly(before, after);
            assertThat(reading.problems()).as(input).isNotEmpty();
        }
    }

    @Test
    void aLineIsAcceptedExactlyWhenJacksonAcceptsIt() throws IOException {
        String alphabet = "{}[]\",:\\ \t-+.0eEutn1é";
        for (int round = 0; round < 10_000; round++) {
            StringBuilder line = new StringBuilder(JSON.writeValueAsString(object(2)));
            int at = 1 + random.nextInt(line.length() - 2);
            line.replace(at, at + random.nextInt(2), "" + alphabet.charAt(random.nextInt(alphabet.length())));
            Reading reading = Reading.of(line.toString());
            assertThat(reading.problems().isEmpty() && reading.messages().size() == 1)
                    .as(line.toString())
                    .isEqualTo(isJson(line.toString()));
        }
    }

    @Test
    void noiseEndsAndYieldsOnlyJson() throws IOException {
        String[] pieces = {
            "{", "}", "[", "]", ",", ":", "\"a\"", "\"", "1", "\n", "\n", "\n  ", " ".repeat(600), "\\", "{}"
        };
        for (int round = 0; round < 10_000; round++) {
            StringBuilder input = new StringBuilder(random.nextBoolean() ? "[" : "{");
            random.ints(random.nextInt(30), 0, pieces.length).forEach(piece -> input.append(pieces[piece]));
            assertThat(Reading.of(input.toString()).messages())
                    .as(input.toString())
                    .allMatch(message -> isJson(message) && message.length() <= Reading.MAX_MESSAGE_BYTES);
        }
    }

    @Test
    void everyValidDocumentOfThePublicSuiteIsOneMessage() throws IOException {
        Path folder = Path.of(System.getProperty("weir.root"), "../shared/data/json-valid");
        assumeTrue(Files.isDirectory(folder), "the public test data is absent");
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                String document = Files.readString(file);
                assertThat(Reading.of("{}\n" + document).messages())
                        .as(file.toString())
                        .containsExactly("{}", document.trim());
            }
        }
    }

    private static boolean isJson(String text) {
        try {
            return !JSON.readTree(text).isMissingNode();
        } catch (JsonProcessingException e) {
            return false;
        }
    }

    private Map<String, Object> object(int depth) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int member = random.nextInt(3); member >= 0; member--) {
            object.put("k" + member, value(depth));
        }
        return object;
    }

    private Object value(int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 1 -> object(depth - 1);
            case 2 ->
                Stream.generate(() -> value(depth - 1)).limit(random.nextInt(3)).toList();
            default -> SCALARS.get(random.nextInt(SCALARS.size()));
        };
    }
}
