package io.weir.views.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class YamlNodeTest {
    private static YamlNode parse(String text) {
        return YamlNode.parse(Path.of("weir.yaml"), text, Map.of("SECRET", "hunter2", "N", "7"));
    }

    private static YamlNode value(String text) {
        return parse("v: " + text).map("v").require("v");
    }

    @Test
    void readsScalarsByTheTypeAskedFor() {
        assertThat(value("NO").text()).isEqualTo("NO");
        assertThat(value("NO").bool()).isFalse();
        assertThat(value("010").text()).isEqualTo("010");
        assertThat(value("1_000").integer(1, 5000)).isEqualTo(1000);
        assertThat(value("1h30m").duration()).isEqualTo(Duration.ofMinutes(90));
        assertThat(value("1.5 MiB").bytes()).isEqualTo(3 << 19);
        assertThat(value("${N}").integer(1, 9)).isEqualTo(7);
        assertThat(value("a${N}$${N}").text()).isEqualTo("a7${N}");
        assertThatThrownBy(() -> value("60").duration()).hasMessageStartingWith("weir.yaml:1: v: expected a duration");
        assertThatThrownBy(() -> value("${GONE}").text()).hasMessageContaining("GONE is not set");
    }

    @Test
    void neverShowsAVariablesValue() {
        YamlNode secret = value("${SECRET}");
        for (Runnable read : List.<Runnable>of(
                secret::bool,
                secret::duration,
                secret::bytes,
                () -> secret.oneOf("a"),
                () -> secret.as(Long::valueOf))) {
            assertThatThrownBy(read::run).hasMessageContaining("${SECRET}").hasMessageNotContaining("hunter2");
        }
        assertThatThrownBy(() -> parse("secret_key: @hunter2")).hasMessageNotContaining("hunter2");
    }

    @Test
    void refusesUnknownAndDuplicateKeys() {
        assertThatThrownBy(() -> parse("lake: a\ntopcis: b").in("top").map("lake", "topics"))
                .hasMessage("weir.yaml:2: top: unknown key \"topcis\"; did you mean \"topics\"?");
        assertThatThrownBy(() -> parse("a: 1\na: 2").entries())
                .hasMessage("weir.yaml:2: duplicate key \"a\"; the first is on line 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            - {name: a, path: @.sha}                | @.sha
            - {name: a, path: $.a[*], type: int}    | $.a[*]
            - {path: $.a[0].b, other: @.c}          | @.c
            - {name: a, type: map<string,int>}      | map<string,int>
            - {type: row<a int, b list<int>>, x: 1} | row<a int, b list<int>>
            - {type: decimal(12,2) not null}        | decimal(12,2) not null
            - {format: EEE, dd MMM}                 | EEE, dd MMM
            - {token: ${T}}                         | ${T}
            - {subscribe: [*]}                      | *
            - path: @.sha                           | @.sha
            - expr: a > 1 ? 'x' : 'y'               | a > 1 ? 'x' : 'y'
            - where: !bot                           | !bot
            - where: ! bot                          | ! bot
            - where: 'a' == b                       | 'a' == b
            """)
    void showsTheQuotesThatYamlNeeds(String line, String value) {
        assertThatThrownBy(() -> parse("# 😀\n" + line + "\n- last\n"))
                .hasMessage("weir.yaml:2: YAML needs quotes around this value: write \"" + value + "\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsFilesAsEditorsSaveThem(String charset, @TempDir Path folder) throws IOException {
        String text = "\uFEFFa:\r\n\tb:\tZürich\t# note\r\n\tc:\t\r\n\t\t- x";
        Path file = Files.write(folder.resolve("weir.yaml"), text.getBytes(Charset.forName(charset)));
        YamlMap inner = YamlNode.read(file, Map.of()).map("a").require("a").map("b", "c");
        assertThat(inner.require("b").text()).isEqualTo("Zürich");
        assertThat(inner.require("c").list().get(0).path()).isEqualTo(folder.resolve("x"));
    }

    @Test
    void namesTheLineOfWhatItCannotRead() {
        assertThatThrownBy(() -> parse("a:\n  b: 1\n\tc: 2"))
                .hasMessageStartingWith("weir.yaml:3: this line is indented");
        assertThatThrownBy(() -> parse("a:\n    b: 1\n  c: 2"))
                .hasMessageStartingWith("weir.yaml:3: this is not valid");
        assertThatThrownBy(() -> parse("a: 1\n  b: 2")).hasMessageStartingWith("weir.yaml:2: this is not valid");
    }
}
