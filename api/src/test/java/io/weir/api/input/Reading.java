package io.weir.api.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** What a reader gave: the messages, and each problem as {@code line: reason}. */
record Reading(List<String> messages, List<Long> lines, List<String> problems) {
    static final int MAX_MESSAGE_BYTES = 1000;

    static Reading of(String text) throws IOException {
        return of(text.getBytes(UTF_8));
    }

    /** Also checks that the result does not depend on how the bytes arrive. */
    static Reading of(byte[] input) throws IOException {
        Reading whole = of(new MessageReader(new ByteArrayInputStream(input), MAX_MESSAGE_BYTES, Long.MAX_VALUE));
        assertThat(of(new MessageReader(trickle(input), MAX_MESSAGE_BYTES, Long.MAX_VALUE)))
                .isEqualTo(whole);
        return whole;
    }

    static Reading of(MessageReader reader) throws IOException {
        Reading reading = new Reading(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        try (reader) {
            while (reader.next()) {
                if (reader.problem() == null) {
                    reading.messages.add(new String(reader.bytes(), reader.start(), reader.length(), UTF_8));
                    reading.lines.add(reader.line());
                } else {
                    reading.problems.add(reader.line() + ": " + reader.problem());
                }
            }
        }
        return reading;
    }

    List<Integer> problemLines() {
        return problems.stream()
                .map(problem -> Integer.valueOf(problem.substring(0, problem.indexOf(':'))))
                .toList();
    }

    private static InputStream trickle(byte[] input) {
        Random random = new Random(input.length);
        return new ChunkStream(new ByteArrayInputStream(input)) {
            @Override
            public int read(byte[] target, int start, int length) throws IOException {
                return source.read(target, start, Math.min(length, 1 + random.nextInt(9)));
            }
        };
    }
}
