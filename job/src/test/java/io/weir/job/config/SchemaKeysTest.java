package io.weir.job.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaKeysTest {
    @TempDir
    Path folder;

    private Config load(String yaml) throws IOException {
        return ConfigFile.load(Files.writeString(folder.resolve("weir.yaml"), "lake: l\n" + yaml), Map.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {schema_file: loop.proto}                                       | needs format avro or protobuf
            {format: protobuf, schema_file: loop.proto}                     | schema_file and message go together
            {format: protobuf, schema_file: loop.proto, message: M}         | go round in a cycle
            {format: protobuf, schema_file: plain.proto, message: Ordre}    | Order
            {format: avro, schema_file: plain.proto}                        | its line 1 is not JSON
            {format: avro, schema_file: none.avsc}                          | none.avsc: no such file
            {format: avro, registry: {url: "http://u:hunter2@example.com"}} | with no login
            """)
    void aMistakeIsNamedAtItsLine(String topic, String problem) throws IOException {
        Files.writeString(folder.resolve("loop.proto"), "import 'loop.proto'; message M {}");
        Files.writeString(folder.resolve("plain.proto"), "message Order {}");

        assertThatThrownBy(() -> load("topics: {t: " + topic + "}"))
                .hasMessageContainingAll("weir.yaml:2", problem)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void importsAreFoundAboveTheFileHoweverTheyWereSaved() throws IOException {
        Files.createDirectories(folder.resolve("shop/v1"));
        Files.writeString(
                folder.resolve("shop/v1/order.proto"),
                "\uFEFFimport 'shop/money.proto';\r\nmessage Order { optional Money total = 1; }");
        Files.writeString(folder.resolve("shop/money.proto"), "message Money {}", UTF_16);

        assertThat(load("topics: {t: {format: protobuf, schema_file: shop/v1/order.proto, message: Order}}")
                        .topics()
                        .get(0)
                        .input()
                        .schemas()
                        .get(0)
                        .imports())
                .containsExactly(new SchemaText.Import("shop/money.proto", "message Money {}"));
    }

    @Test
    void theLoginIsInNoDefinitionAndNoText() throws IOException {
        Config config = load(
                "registry: {url: 'https://example.com/', username: u, password: hunter2}\ntopics: {t: {format: avro}}");

        assertThat(config.registry().password()).isEqualTo("hunter2");
        assertThat(config + config.declaration().toJson())
                .contains("\"https://example.com\"")
                .doesNotContain("hunter2");
    }
}
