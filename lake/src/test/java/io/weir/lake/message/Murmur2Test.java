package io.weir.lake.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Murmur2Test {
    /** What Kafka's own function gives, for keys of each length modulo four. */
    @ParameterizedTest
    @CsvSource({
        "21, -973932308",
        "foobar, -790332482",
        "a-little-bit-long-string, -985981536",
        "a-little-bit-longer-string, -1486304829",
        "abc, 479470107"
    })
    void agreesWithKafka(String key, int hash) {
        byte[] padded = ("xx" + key + "yy").getBytes(UTF_8);
        assertThat(Murmur2.hash(padded, 2, key.length())).isEqualTo(hash);
    }
}
