package io.weir.sql.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.S3Settings;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.EveryType;
import io.weir.sql.Probe;
import io.weir.sql.TestLake;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EngineTest {
    @TempDir
    Path folder;

    @Test
    void duckDbReadsEveryTypeByGlob() throws Exception {
        TestLake lake = EveryType.fill(new TestLake(folder.resolve("it's [my] lake"), EveryType.VIEWS));
        lake.define(
                EveryType.VIEWS.replace("  partition_by", "    - {name: 'a \"new\" one', type: int}\n  partition_by")
                        + "later: {columns: [{name: n, type: int}]}");

        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                Statement duckDb = connection.createStatement()) {
            duckDb.execute(Engine.DUCKDB.ddl(lake.location));

            assertThat(query(duckDb, Probe.DUCKDB.query())).containsExactlyInAnyOrderElementsOf(Probe.expected());
            assertThat(query(duckDb, "SELECT count(\"a \"\"new\"\" one\") FROM my_shop.things_v1"))
                    .containsExactly("0");
            assertThat(query(duckDb, "SELECT count(*) FROM my_shop.messages")).containsExactly("12");
            assertThat(query(duckDb, "SELECT n FROM my_shop.later")).isEmpty();
        }
    }

    @Test
    void eachEngineGetsNamesAndPathsInItsOwnQuotes() throws Exception {
        TestLake lake = new TestLake(folder.resolve("it's"), "odd: {columns: [{name: 'a`b\"c', type: int}]}");
        lake.commit("{}");

        assertThat(Engine.TRINO.ddl(lake.location))
                .contains("\"a`b\"\"c\" integer", "it''s/topics/My-Shop/views/odd/v1'");
        assertThat(Engine.SPARK.ddl(lake.location)).contains("`a``b\"c` INT", "it\\'s/topics/My-Shop/views/odd/v1'");
        assertThat(Engine.CLICKHOUSE.ddl(lake.location))
                .contains("`a\\\\`b\"c` Nullable(Int32)", "it\\'s/topics/My-Shop/raw/*/*.parquet'");
    }

    @Test
    void flinkGetsTheBucketButNoKeys() throws Exception {
        S3Settings settings = new S3Settings("http://127.0.0.1:1", "eu", true, "the-key", "the-secret", null);

        assertThat(Engine.FLINK.ddl(new StoreLocation.Bucket("bucket", "a", settings)))
                .contains("'lake' = 's3://bucket/a'", "'s3.endpoint' = 'http://127.0.0.1:1'")
                .doesNotContain("the-key", "the-secret");
    }

    private static List<String> query(Statement duckDb, String query) throws SQLException {
        List<String> values = new ArrayList<>();
        try (ResultSet rows = duckDb.executeQuery(query)) {
            while (rows.next()) {
                values.add(rows.getString(1));
            }
        }
        return values;
    }
}
