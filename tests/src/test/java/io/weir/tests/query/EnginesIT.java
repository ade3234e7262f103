package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.EveryType;
import io.weir.sql.Probe;
import io.weir.sql.TestLake;
import io.weir.sql.ddl.Engine;
import io.weir.sql.query.Statements;
import io.weir.tests.support.Programs;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The table of every type, read by real engines: in a folder and on S3, before and after a merge. And keyed tables. */
@Tag("engines")
class EnginesIT {
    @TempDir
    Path folder;

    /** Hive takes these two for NULL. */
    private static final List<String> HIVE_LABELS = EveryType.LABELS.stream()
            .filter(label -> !label.isEmpty() && !label.startsWith("__HIVE"))
            .toList();

    private static Minio minio;
    private static List<AwkwardLake> lakes;
    private static List<AwkwardLake> hiveLakes;
    private static KeyedLake keyed;

    @BeforeAll
    static void fill(@TempDir Path shared) throws Exception {
        minio = Minio.start(shared.resolve("minio"));
        String timeless = EveryType.VIEWS.replace("things:", "timeless:").replaceFirst(" *- .name: clock.*\n", "");
        lakes = AwkwardLake.both(shared.resolve("all"), minio, EveryType.LABELS, timeless);
        hiveLakes = AwkwardLake.both(shared.resolve("hive"), minio, HIVE_LABELS, "");
        keyed = new KeyedLake(shared.resolve("keyed"));
    }

    @AfterAll
    static void stop() throws Exception {
        for (AwkwardLake lake :
                Stream.concat(lakes.stream(), hiveLakes.stream()).toList()) {
            lake.close();
        }
        keyed.close();
        minio.close();
    }

    private static String queries(Probe probe, String catalog) {
        return AwkwardLake.TABLES.stream()
                .map(table -> probe.query(catalog + table) + ";\n")
                .collect(Collectors.joining());
    }

    /** For each lake, its statements and then the probe's queries. */
    private static String onTheDdl(Engine engine, Probe probe, List<AwkwardLake> chosen) throws IOException {
        StringBuilder script = new StringBuilder();
        for (AwkwardLake each : chosen) {
            script.append(engine.ddl(each.lake.location)).append(queries(probe, ""));
        }
        return script.toString();
    }

    @Test
    void flinksOwnClientWithOneJar() throws Exception {
        String query =
                "SELECT concat_ws('|', CAST(count(*) AS STRING), max(doc), CAST(min(huge) AS STRING), CAST(max(counts['a']) AS STRING), CAST(max(_ingested_at) AS STRING)) FROM my_shop.things";
        String answer = "11|{\"a\":[1,\"é\"]}|-12345678901234567890123456.7891|1|2026-03-01 10:00:00.000000";

        // The query is answered by the filesystem connector, and then by the catalog's vectorized reader.
        StoreLocation local = lakes.get(0).lake.location;
        String keys =
                "WITH ('s3.access-key' = '" + Minio.ACCESS_KEY + "', 's3.secret-key' = '" + Minio.SECRET_KEY + "',";
        String output = flinkClient(Engine.FLINK_FILES.ddl(local) + query + ";\n" + Engine.FLINK.ddl(local) + query
                + ";\n" + queries(Probe.FLINK, "")
                + Engine.FLINK
                        .ddl(lakes.get(1).lake.location)
                        .replace("WITH (", keys)
                        .replace("`weir`", "remote") + queries(Probe.FLINK, ""));

        assertThat(output.lines().filter(line -> line.contains(answer)))
                .as(output)
                .hasSize(2);
        assertProbe(output, 4, Probe.expected());
    }

    @Test
    void flinksOwnClientComputesAViewFromTheLog() throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder.resolve("job"), """
                commit_interval: 1h
                topics:
                  shop:
                    views:
                      large:
                        columns:
                          - {name: total, type: int}
                          - {name: city, type: string}
                          - {name: band, type: string, expr: "total >= 1000 ? 'band-large' : 'band-medium'"}
                        where: total >= 100 && city.matches('^O')
                """)) {
            assertThat(weir.post("shop", """
                            {"total":5,"city":"Oslo"}
                            {"total":2000,"city":"Oslo"}
                            {"total":200,"city":"Rome"}
                            """).statusCode()).isEqualTo(200);

            String output = flinkClient(
                    Engine.FLINK.ddl(new StoreLocation.Folder(weir.lake().toString()))
                            + "SELECT band FROM shop.`large` /*+ OPTIONS('fresh' = 'true') */;\n");

            assertThat(output).contains("| band-large |", "1 row in set");
        }
    }

    @Test
    void flinksOwnClientOnKeyedTables() throws Exception {
        String query = KeyedLake.query("", "STRING");
        keyed.assertRows(
                flinkClient(Engine.FLINK_FILES.ddl(keyed.location) + query + Engine.FLINK.ddl(keyed.location) + query
                        + "SET 'execution.runtime-mode' = 'streaming';\n"
                        + query.replace("_v1", "_v1 /*+ OPTIONS('follow' = 'false') */")),
                3);
    }

    private String flinkClient(String statements) throws Exception {
        Path script = Files.writeString(folder.resolve("script.sql"), """
                SET 'execution.runtime-mode' = 'batch';
                SET 'table.local-time-zone' = 'UTC';
                SET 'sql-client.execution.result-mode' = 'tableau';
                SET 'table.display.max-column-width' = '1000';
                """ + statements);
        Files.writeString(folder.resolve("config.yaml"), """
                execution.target: local
                rest.address: 127.0.0.1
                rest.bind-address: 127.0.0.1
                jobmanager.bind-host: 127.0.0.1
                jobmanager.rpc.address: 127.0.0.1
                taskmanager.bind-host: 127.0.0.1
                taskmanager.host: 127.0.0.1
                sql-gateway.endpoint.rest.address: 127.0.0.1
                sql-gateway.endpoint.rest.bind-address: 127.0.0.1
                env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
                """);
        ProcessBuilder client = Programs.program(
                folder.resolve("out"),
                Minio.engine("flink").resolve("bin/sql-client.sh"),
                "--jar",
                Path.of(System.getProperty("weir.root"), "sql/target/weir-flink-sql.jar"),
                "--history",
                folder.resolve("history"),
                "--file",
                script);
        client.environment()
                .putAll(Map.of(
                        "FLINK_HOME",
                        Minio.engine("flink").toString(),
                        "FLINK_CONF_DIR",
                        folder.toString(),
                        "FLINK_LOG_DIR",
                        folder.toString()));

        return Programs.run(client);
    }

    @Test
    void trinoThroughTheCatalogAndOnTheDdl() throws Exception {
        String s3 = Trino.s3(minio.endpoint());
        String hive =
                "connector.name=hive\nhive.metastore=file\nhive.allow-drop-table=true\nhive.timestamp-precision=MICROSECONDS\nhive.parquet.time-zone=UTC\nhive.metastore.catalog.dir=file://"
                        + folder.resolve("metastore") + "\n" + s3;
        try (AwkwardLake pruned = AwkwardLake.inFolder(folder.resolve("pruned"), EveryType.LABELS, "");
                Trino trino = new Trino(
                        folder.resolve("trino"),
                        Map.of(
                                "weir",
                                Trino.catalogOf(lakes.get(0).agent()),
                                "remote",
                                Trino.catalogOf(lakes.get(1).agent()) + s3,
                                "pruned",
                                Trino.catalogOf(pruned.agent()),
                                "keyed",
                                Trino.catalogOf(keyed.agent()),
                                "hive",
                                hive))) {
            keyed.assertRows(
                    trino.run(
                            "hive",
                            Engine.TRINO.ddl(keyed.location)
                                    + KeyedLake.query("", "varchar")
                                    + KeyedLake.query("keyed.", "varchar")),
                    2);
            assertProbe(
                    trino.run("weir", queries(Probe.TRINO, "") + queries(Probe.TRINO, "remote.")), 4, Probe.expected());
            assertThat(trino.query(
                            "weir",
                            "SELECT _headers['via'] || from_utf8(payload) FROM my_shop.messages WHERE _offset = 1"))
                    .containsExactly("test{\"id\":1}");
            assertProbe(
                    trino.run("hive", onTheDdl(Engine.TRINO, Probe.TRINO_HIVE, hiveLakes)),
                    4,
                    Probe.expected(HIVE_LABELS));

            Store store = pruned.lake.store;
            List<Store.Entry> before = store.list("topics");
            for (String change :
                    List.of("DELETE FROM my_shop.things WHERE id = 0", "ALTER TABLE my_shop.things EXECUTE optimize")) {
                assertThatThrownBy(() -> trino.query("pruned", change)).hasMessageContaining("Access Denied");
            }
            assertThat(store.list("topics")).isEqualTo(before);

            for (Store.Entry file : store.list("topics/My-Shop/views")) {
                if (!file.path().contains("=1969-12-31/")) {
                    store.delete(file.path());
                }
            }
            assertThat(trino.query(
                            "pruned",
                            "SELECT big FROM my_shop.things WHERE seen < TIMESTAMP '1970-01-01 00:00:00 UTC'"))
                    .containsExactly("-9007199254740993");
            assertThatThrownBy(() -> trino.query("pruned", "SELECT sum(id) FROM my_shop.things"))
                    .hasMessageContaining(".parquet");
        }
    }

    @Test
    void prestoOnTheDdl() throws Exception {
        String hive =
                "connector.name=hive-hadoop2\nhive.metastore=file\nhive.parquet.use-column-names=true\nhive.time-zone=UTC\nhive.allow-drop-table=true\nhive.metastore.catalog.dir=file://"
                        + folder.resolve("metastore") + "\n"
                        + Trino.s3(minio.endpoint()).replaceFirst("hive.s3.region.*\n", "");
        try (Trino presto = Trino.presto(folder.resolve("presto"), Map.of("hive", hive))) {
            StringBuilder output = new StringBuilder();
            for (String statement : Statements.split(onTheDdl(Engine.PRESTO, Probe.PRESTO, hiveLakes))
                    .all()) {
                Matcher remote = Pattern.compile("(?s)CREATE TABLE \"my_shop\"\\.\"(\\w+)\".*'(s3://[^']+)'")
                        .matcher(statement);
                if (!remote.find()) {
                    output.append(presto.run("hive", statement)).append('\n');
                    continue;
                }
                // Presto's file metastore, unlike a real one, makes only local tables. So each is made local, and then
                // moved.
                String standIn = "file:" + Files.createDirectories(folder.resolve("stand-in"));
                presto.query("hive", statement.replace(remote.group(2), standIn));
                Path table = folder.resolve("metastore/my_shop/" + remote.group(1));
                Files.writeString(
                        table.resolve(".prestoSchema"),
                        Files.readString(table.resolve(".prestoSchema")).replace(standIn, remote.group(2)));
                Files.deleteIfExists(table.resolve("..prestoSchema.crc"));
            }
            keyed.assertRows(presto.run("hive", Engine.PRESTO.ddl(keyed.location) + KeyedLake.query("", "varchar")), 1);
            // Its timestamps are in milliseconds, rounded toward 1970.
            assertProbe(
                    output.toString(),
                    4,
                    Probe.expected(HIVE_LABELS).stream()
                            .map(row -> row.replace("1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.000000")
                                    .replace("1900-01-01 00:00:00.000001", "1900-01-01 00:00:00.001000"))
                            .toList());
        }
    }

    @Test
    void pyIcebergThroughTheCatalog() throws Exception {
        String output = Programs.run(withS3Keys(Programs.program(
                folder.resolve("out"),
                Minio.engine("pyiceberg").resolve("bin/python"),
                resource("probe.py"),
                minio.endpoint(),
                keyed.catalogUri(),
                lakes.get(0).catalogUri(),
                lakes.get(1).catalogUri())));
        keyed.assertRows(output, 1);
        assertProbe(output, 4, Probe.expected());
    }

    @Test
    void sparkOnTheDdlAndThroughTheCatalog() throws Exception {
        // Iceberg's readers for Spark know no time, and read nested columns only from a file that has none.
        String whole = """
                (SELECT * FROM (SELECT * EXCEPT (times, counts, trip) FROM %1$s%2$s)
                JOIN (SELECT id, times, counts, trip FROM %1$smy_shop.timeless) USING (id)
                JOIN (SELECT id, clock FROM my_shop.things) USING (id))""";
        String throughIceberg = Stream.of("weir0.", "weir1.")
                .flatMap(catalog -> AwkwardLake.TABLES.stream().map(table -> whole.formatted(catalog, table)))
                .map(table -> Probe.SPARK.query(table) + ";\n")
                .collect(Collectors.joining());
        Path script = Files.writeString(
                folder.resolve("script.sql"),
                Engine.SPARK.ddl(keyed.location) + KeyedLake.query("", "STRING") + KeyedLake.query("weir2.", "STRING")
                        + onTheDdl(Engine.SPARK, Probe.SPARK, lakes) + throughIceberg + """
   SELECT concat('columns ', count(*)) FROM (SELECT DISTINCT id, _topic_partition FROM (SELECT * FROM weir0.my_shop.timeless));
   SELECT concat('raw ', count(payload), ' ', sum(_topic_partition)) FROM weir0.my_shop.messages;
   SELECT concat('files ', sum(record_count)) FROM weir0.my_shop.things.files;
   """);
        StringBuilder settings =
                new StringBuilder("""
   spark.master=local[1]
   spark.ui.enabled=false
   spark.driver.host=127.0.0.1
   spark.sql.session.timeZone=UTC
   spark.sql.shuffle.partitions=1
   spark.hadoop.fs.s3a.endpoint=%s
   spark.hadoop.fs.s3a.endpoint.region=%s
   spark.hadoop.fs.s3a.path.style.access=true
   spark.hadoop.fs.s3a.access.key=%s
   spark.hadoop.fs.s3a.secret.key=%s
   spark.hadoop.fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider
   """.formatted(minio.endpoint(), Minio.REGION, Minio.ACCESS_KEY, Minio.SECRET_KEY));
        List<String> catalogs = List.of(lakes.get(0).catalogUri(), lakes.get(1).catalogUri(), keyed.catalogUri());
        for (int index = 0; index < catalogs.size(); index++) {
            settings.append("""
     NAME=org.apache.iceberg.spark.SparkCatalog
     NAME.type=rest
     NAME.uri=%s
     NAME.warehouse=spark
     NAME.s3.endpoint=%s
     NAME.s3.path-style-access=true
     """.replace("NAME", "spark.sql.catalog.weir" + index)
                    .formatted(catalogs.get(index), minio.endpoint()));
        }
        Path home = Minio.engine("spark").resolve("pyspark");
        ProcessBuilder spark = withS3Keys(Programs.program(
                folder.resolve("out"),
                "bash",
                home.resolve("bin/spark-sql"),
                "--properties-file=" + Files.writeString(folder.resolve("spark.properties"), settings),
                "--driver-class-path=" + Minio.engine("spark_jars") + "/*",
                "--driver-java-options=-XX:TieredStopAtLevel=1",
                "-f",
                script));
        spark.environment().putAll(Map.of("SPARK_HOME", home.toString(), "SPARK_LOCAL_IP", "127.0.0.1"));
        String output = Programs.run(spark);
        assertProbe(output, 8, Probe.expected());
        keyed.assertRows(output, 2);
        assertThat(output).contains("columns 11", "raw 12 0", "files 11");
    }

    @Test
    void duckDbOnTheDdl() throws Exception {
        Path script = Files.writeString(
                folder.resolve("script.sql"),
                """
   SET autoinstall_known_extensions = false;
   LOAD httpfs;
   CREATE SECRET (TYPE s3, KEY_ID '%s', SECRET '%s', REGION '%s', ENDPOINT '127.0.0.1:%d', URL_STYLE 'path', USE_SSL false);
   """.formatted(Minio.ACCESS_KEY, Minio.SECRET_KEY, Minio.REGION, minio.port())
                        + onTheDdl(Engine.DUCKDB, Probe.DUCKDB, lakes));
        assertProbe(
                Programs.run(withS3Keys(Programs.program(
                        folder.resolve("out"),
                        Minio.engine("duckdb").resolve("bin/duckdb"),
                        // conda-forge cannot sign its build of the extension.
                        "-unsigned",
                        "-bail",
                        "-list",
                        "-noheader",
                        "-f",
                        script))),
                4,
                Probe.expected());
    }

    @Test
    void clickHouseOnTheDdl() throws Exception {
        TestLake dates = new TestLake(
                folder.resolve("dates"),
                "dates: {columns: [{name: v, type: 'row<n int, days map<string,list<date>>>'}]}");
        dates.commit("{\"v\":{\"n\":1,\"days\":{\"a\":[\"0001-01-01\",null,\"9999-12-31\"]}}}");
        List<String> statements = Statements.split(
                        "SET cast_keep_nullable = 1;\n" + onTheDdl(Engine.CLICKHOUSE, Probe.CLICKHOUSE, lakes)
                                + Engine.CLICKHOUSE.ddl(keyed.location) + KeyedLake.query("", "String")
                                + Engine.CLICKHOUSE.ddl(dates.location) + "SELECT v FROM my_shop.dates")
                .all();
        Path script =
                Files.writeString(folder.resolve("script.json"), new ObjectMapper().writeValueAsString(statements));
        ProcessBuilder node = withS3Keys(Programs.program(
                folder.resolve("out"),
                Minio.engine("clickhouse").resolve("bin/node"),
                resource("clickhouse.cjs"),
                script));
        node.environment()
                .put(
                        "NODE_PATH",
                        Minio.engine("clickhouse").resolve("chdb/node_modules").toString());
        String output = Programs.run(node);
        keyed.assertRows(output, 1);
        // A list or a map that is NULL is read as empty.
        assertProbe(
                output,
                4,
                Probe.expected().stream()
                        .map(row -> row.replaceFirst("(\\|-){8}(\\|\\d+\\|2026)", "|0|-|-|0|-|-|-|-$2"))
                        .toList());
        assertThat(output).contains("(1,{'a':['0001-01-01',NULL,'9999-12-31']})");
    }

    @ParameterizedTest
    @EnumSource(names = {"SNOWFLAKE", "DATABRICKS"})
    void sqlglotParsesTheDdlOfAnEngineThatCannotRunHere(Engine engine) throws Exception {
        for (AwkwardLake each : lakes) {
            Path script = Files.writeString(
                    folder.resolve("script.sql"), engine.ddl(each.lake.location) + engine.ddl(keyed.location));
            assertThat(Programs.run(Programs.program(
                                    folder.resolve("out"),
                                    Minio.engine("python").resolve("bin/python"),
                                    resource("parse.py"),
                                    engine,
                                    script))
                            .lines())
                    .contains("my_shop.things 20", "my_shop.things_v1_rejects 6", "my_shop.messages 8");
        }
    }

    private static Path resource(String name) throws URISyntaxException {
        return Path.of(EnginesIT.class.getResource(name).toURI());
    }

    private static ProcessBuilder withS3Keys(ProcessBuilder program) {
        program.environment()
                .putAll(Map.of(
                        "AWS_ACCESS_KEY_ID",
                        Minio.ACCESS_KEY,
                        "AWS_SECRET_ACCESS_KEY",
                        Minio.SECRET_KEY,
                        "AWS_REGION",
                        Minio.REGION));
        return program;
    }

    private static void assertProbe(String output, int tables, List<String> expected) {
        assertThat(Probe.linesIn(output))
                .as(output)
                .containsExactlyInAnyOrderElementsOf(Collections.nCopies(tables, expected).stream()
                        .flatMap(List::stream)
                        .toList());
    }
}
