package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.views.json.Slice;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class JsonOutputTest {
    private static String written(Consumer<JsonOutput> write) {
        JsonOutput out = new JsonOutput();
        out.begin(0);
        write.accept(out);
        Slice json = out.finish(new Slice());
        return new String(json.bytes(), 0, json.length(), UTF_8);
    }

    @Test
    void doublesAndStringsAreAsJacksonHasThem() throws Exception {
        Random random = new Random(1);
        ObjectMapper jackson = new ObjectMapper();
        for (int round = 0; round < 50_000; round++) {
            double number = (random.nextLong() >> random.nextInt(64)) / Math.pow(10, random.nextInt(9));
            assertThat(written(out -> out.number(number)))
                    .isEqualTo(com.fasterxml.jackson.core.io.NumberOutput.toString(number, true));

            String text = random.ints(random.nextInt(30), 0, 2000)
                    .mapToObj(pick -> Character.toString(pick < 200 ? pick : 'a'))
                    .collect(Collectors.joining());
            int length = text.getBytes(UTF_8).length;
            byte[] around = ("\"" + text + "\n".repeat(random.nextInt(12))).getBytes(UTF_8);
            assertThat(jackson.readTree(written(out -> out.string(around, 1, length)))
                            .asText())
                    .isEqualTo(text);
        }
    }
}
