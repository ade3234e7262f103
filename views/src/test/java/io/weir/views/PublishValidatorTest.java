package io.weir.views;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.topic.TopicDefinition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PublishValidatorTest {
    private static final TopicDefinition PLAIN = TopicDefinition.defaults("t");

    private static MessageSlices message(byte[] payload) {
        return new MessageSlices().set(null, new byte[0], payload);
    }

    private static PublishValidator.Refusal check(TopicDefinition topic, byte[] payload) {
        return PublishValidator.of(topic, null, 256).check(message(payload));
    }

    private static String keyOf(MessageSlices message) {
        Frames frames = new BatchBuilder(0, 0).add(message).build(0, 0).frames();
        frames.next();
        return frames.copyKey() == null ? null : new String(frames.copyKey(), UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"a":{"id":"x"}}               | x
            {"a":{"\\u0069d":"\\u00fc\\n!"}} | ü\\n!
            {"id":1,"a":{"id":1.50},"b":{"id":3}} | 1.50
            {"a":{"id":1},"a":{"id":2}}    | 2
            {"a":{"id":1},"a":{}}          |
            {"a":{"id":true}}              |
            {"a":{"id":{"id":1}}}          |
            [1]                            |
            """)
    void findsTheKey(String payload, String key) {
        MessageSlices message = message(payload.getBytes(UTF_8));
        assertThat(PublishValidator.of(PLAIN, "$.a.id", 256).check(message)).isNull();
        assertThat(keyOf(message)).isEqualTo(key == null ? null : key.translateEscapes());
    }

    @Test
    void namesTheFieldThatBreaksTheSchema() {
        TopicDefinition topic = TestLake.topic(
                "schema: {id: string not null, items: list<row<n int>>, at: {type: timestamp, format: epoch_s}}");
        assertThat(check(topic, "{\"id\":1,\"at\":5,\"other\":2}".getBytes(UTF_8)))
                .isNull();
        assertThat(check(topic, "{}".getBytes(UTF_8)))
                .isEqualTo(new PublishValidator.Refusal("id", "is missing, but its type is string not null"));
        assertThat(check(topic, "{\"id\":1,\"items\":[{},{\"n\":1.5}]}".getBytes(UTF_8)))
                .isEqualTo(new PublishValidator.Refusal("items[1].n", "expected int, found 1.5"));
        assertThat(check(topic, "[]".getBytes(UTF_8)).reason()).endsWith("expected an object, found an array");
    }

    @Test
    void keepsThePublishersKey() {
        MessageSlices message =
                new MessageSlices().set("own".getBytes(UTF_8), new byte[0], "{\"a\":1}".getBytes(UTF_8));
        assertThat(PublishValidator.of(PLAIN, "$.a", 256).check(message)).isNull();
        assertThat(keyOf(message)).isEqualTo("own");
        assertThatThrownBy(() -> PublishValidator.of(PLAIN, "a.b", 256)).hasMessageContaining("did you mean \"$.a.b\"");
        assertThatThrownBy(() -> PublishValidator.of(PLAIN, "$.a[*]", 256)).hasMessageContaining("no wildcard");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " ",
                "{",
                "{\"n\":1}{\"n\":2}",
                "[1,]",
                "{'a':1}",
                "01",
                "1.",
                "NaN",
                "tru",
                "\"a\tb\"",
                "\"\\x\"",
                "[1}",
                "a,b"
            })
    void refusesWhatIsNotStrictJson(String payload) {
        assertThat(check(PLAIN, payload.getBytes(UTF_8)).reason()).startsWith("not JSON");
    }

    @Test
    void namesTheEncodingAndTheDepthLimit() {
        assertThat(check(PLAIN, "\"Zürich\"".getBytes(ISO_8859_1)).reason()).startsWith("not UTF-8");
        assertThat(check(PLAIN, "{}".getBytes(UTF_16)).reason()).contains("UTF-16");
        assertThat(check(PLAIN, ("[".repeat(256) + "]".repeat(256)).getBytes(UTF_8)))
                .isNull();
        assertThat(check(PLAIN, ("[".repeat(257) + "]".repeat(257)).getBytes(UTF_8))
                        .reason())
                .contains("limits.json_depth");
    }
}
