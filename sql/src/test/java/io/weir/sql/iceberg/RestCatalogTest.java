package io.weir.sql.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.sql.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestCatalogTest {
    private RestCatalog catalog;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        TestLake lake = new TestLake(folder, "Numbers: {columns: [{name: n, type: int}]}");
        lake.commit("{\"n\":1}");
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
        catalog = new RestCatalog(lake.store);
    }

    @Test
    void listsAndLoadsTables() throws IOException {
        assertThat(get("/v1/namespaces")).hasToString("{\"namespaces\":[[\"my_shop\"]]}");
        assertThat(get("/v1/namespaces/my_shop/tables").findValuesAsText("name"))
                .containsExactly("messages", "numbers", "numbers_v1", "numbers_rejects", "numbers_v1_rejects");
        assertThat(get("/v1/namespaces/my_shop/tables/numbers")
                        .at("/metadata/snapshots/0/summary/total-records")
                        .asText())
                .isEqualTo("1");
        assertThat(catalog.get("/v1/namespaces", Map.of("parent", "my_shop"), name -> true)
                        .json())
                .isEqualTo("{\"namespaces\":[]}");
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/namespaces/my_shop, 200, ''",
        "/v1/namespaces/nope, 404, NoSuchNamespaceException",
        "/v1/namespaces/../tables, 404, NoSuchNamespaceException",
        "/v1/namespaces/my_shop/tables/nope, 404, NoSuchTableException",
        "/v2/config, 404, NotFoundException",
    })
    void answersAsTheProtocolSays(String path, int status, String errorType) throws IOException {
        RestCatalog.Response response = catalog.get(path, Map.of(), name -> true);

        assertThat(response.status()).isEqualTo(status);
        assertThat(new ObjectMapper()
                        .readTree(response.json())
                        .at("/error/type")
                        .asText())
                .isEqualTo(errorType);
    }

    @Test
    void aDatabaseThatTheCallerMayNotSeeDoesNotExist() {
        Predicate<String> visible = name -> !name.equals(TestLake.TOPIC);

        assertThat(catalog.get("/v1/namespaces", Map.of(), visible).json()).isEqualTo("{\"namespaces\":[]}");
        assertThat(catalog.get("/v1/namespaces/MY_SHOP/tables/numbers", Map.of(), visible)
                        .status())
                .isEqualTo(404);
    }

    private JsonNode get(String path) throws IOException {
        return new ObjectMapper()
                .readTree(catalog.get(path, Map.of(), name -> true).json());
    }

    @Test
    void sparkGetsTablesWithoutWhatItCannotRead(@TempDir Path folder) throws IOException {
        TestLake lake = new TestLake(
                folder,
                "v: {columns: [{name: time, type: int}, {name: a, type: time}, {name: b, type: list<row<c time>>}, {name: d, type: 'row<e time, f int>'}]}");
        lake.commit("{}");
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
        catalog = new RestCatalog(lake.store);
        assertThat(catalog.get("/v1/config", Map.of("warehouse", "spark"), name -> true)
                        .json())
                .contains("\"prefix\":\"spark\"");
        assertThat(get("/v1/spark/namespaces/my_shop/tables/v")
                        .at("/metadata/schemas")
                        .findValuesAsText("name"))
                .containsExactly("time", "d", "f", "_topic_partition", "_offset", "_ingested_at");
        assertThat(get("/v1/config").toString()).doesNotContain("\"prefix\"");
        assertThat(get("/v1/namespaces/my_shop/tables/v")
                        .at("/metadata/schemas")
                        .findValuesAsText("name"))
                .contains("a", "c", "e", "_partition");
    }
}
