package io.weir.sql.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.sql.EveryType;
import io.weir.sql.TestCluster;
import io.weir.sql.TestLake;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlSessionTest {
    private static final String NUMBERS = "numbers: {columns: [{name: n, type: int}]}";

    @RegisterExtension
    static final MiniClusterExtension FLINK = TestCluster.extension();

    @TempDir
    Path folder;

    @Test
    void everyTypeComesBackInUtcWhateverTheZoneOfTheJvm() throws Exception {
        TestLake lake = EveryType.fill(new TestLake(folder.resolve("my lake's"), EveryType.VIEWS));

        List<String> rows = lake.sql("SELECT * FROM my_shop.things ORDER BY id", Format.JSON, warning -> {})
                .lines()
                .toList();

        assertThat(rows.get(0)).contains("""
                "id":0,"label":"x/y","flag":true,"big":-9007199254740993,"ratio":1.5,"share":-0.25,"price":-1234567.89,\
                "total":1234567890123456.78,"huge":-12345678901234567890123456.7891,"body":"AH8=","born":"1969-12-31",\
                "clock":"23:59:58.123","seen":"1969-12-31T23:59:59.999999Z","doc":"{\\"a\\":[1,\\"é\\"]}",\
                "times":["1900-01-01T00:00:00.000001Z",null],"counts":{"a":1,"b":null},\
                "trip":{"began":"1960-06-01T06:15:00.500Z","stops":[{"city":"傘"},null,{"city":null}]}""");
        assertThat(rows.get(1))
                .contains("\"label\":null", "\"seen\":null", "\"times\":null,\"counts\":null,\"trip\":null");
        assertThat(rows.get(2))
                .contains("\"times\":[],\"counts\":{}", "\"_offset\":2", "\"_ingested_at\":\"2026-03-01T10:00:00Z\"");
        assertThat(rows.subList(3, rows.size()))
                .map(row -> new ObjectMapper().readTree(row).get("label").asText())
                .isEqualTo(EveryType.LABELS);
        assertThat(lake.rows("SELECT _offset, `column` FROM my_shop.things_rejects"))
                .containsExactly("11,label");
    }

    @Test
    void formatsKeepAwkwardValuesApart() throws Exception {
        TestLake lake = new TestLake(folder, "notes: {columns: [{name: s, type: string}]}");
        lake.commit("{\"s\":\"a,\\\"b\\\"\\n\\u001b\"}", "{\"s\":\"\"}", "{}", "{\"s\":\"傘\"}");

        assertThat(lake.sql("SELECT s, _offset FROM my_shop.notes", Format.CSV, warning -> {}))
                .isEqualTo("s,_offset\n\"a,\"\"b\"\"\n\u001b\",0\n\"\",1\n,2\n傘,3\n");
        assertThat(lake.sql(
                        "USE my_shop; SELECT payload, _offset, _headers FROM messages WHERE _offset > 1",
                        Format.TABLE,
                        warning -> {}))
                .isEqualTo("""
                        payload    | _offset | _headers
                        -----------+---------+---------------
                        {}         |       2 | {"via":"test"}
                        {"s":"傘"} |       3 | {"via":"test"}
                        (2 rows)
                        """);
    }

    @Test
    void readsWhatManifestsListAndNothingElse() throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);
        assertThat(lake.rows("SELECT count(*) FROM my_shop.numbers")).containsExactly("0");
        Manifest first = lake.commit("{\"n\":1}");
        lake.commit("{\"n\":2,\"s\":\"early\"}");
        lake.retire(first);
        lake.define("numbers: {columns: [{name: n, type: int}, {name: s, type: string}]}");
        lake.commit("{\"n\":3,\"s\":\"late\"}");
        lake.place(3, "{\"n\":4}");

        assertThat(lake.rows("SELECT s FROM my_shop.numbers")).containsExactly("", "late");
        assertThat(
                        lake.rows(
                                "SELECT count(*), sum(n) FROM my_shop.numbers a JOIN my_shop.messages b ON a._offset = b._offset"))
                .containsExactly("2,5");
    }

    @Test
    void eachVersionIsATableAndGapsWarnUntilTheyAreFilled() throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);
        lake.commit("{\"n\":1}", "{\"n\":2}");
        lake.define("numbers: {version: 2, columns: [{name: n, type: long}]}");
        lake.commit("{\"n\":4}");
        List<String> warnings = new ArrayList<>();

        assertThat(lake.rows("SHOW TABLES FROM my_shop"))
                .containsExactly(
                        "messages",
                        "numbers",
                        "numbers_rejects",
                        "numbers_v1",
                        "numbers_v1_rejects",
                        "numbers_v2",
                        "numbers_v2_rejects");
        assertThat(lake.sql(
                        "SELECT n FROM my_shop.numbers UNION ALL SELECT -n FROM my_shop.numbers_v1 ORDER BY n",
                        Format.CSV,
                        warnings::add))
                .isEqualTo("n\n-2\n-1\n4\n");
        assertThat(warnings)
                .containsExactlyInAnyOrder(
                        "my_shop.numbers has gaps: it lacks 2 of the topic's 3 messages; weir backfill My-Shop numbers fills those that are still kept",
                        "my_shop.numbers_v1 has gaps: it lacks 1 of the topic's 3 messages");

        lake.backfill(0, "numbers", "{\"n\":1}", "{\"n\":2}");
        warnings.clear();
        assertThat(lake.sql("SELECT sum(n) s FROM my_shop.numbers", Format.CSV, warnings::add))
                .isEqualTo("s\n7\n");
        assertThat(warnings).isEmpty();
    }

    @Test
    void aFilterOnPartitionColumnsOpensNoOtherFile() throws Exception {
        TestLake lake = new TestLake(folder, """
                visits:
                  columns: [{name: seen, type: timestamp}, {name: land, type: string}, {name: n, type: int}]
                  partition_by: [month(seen), hour(seen), land, n]
                """);
        lake.commit(
                "{\"seen\":\"2026-03-01T20:30:00Z\",\"land\":\"x/y\",\"n\":1}",
                "{\"seen\":\"1969-12-31T23:59:59Z\",\"n\":2}");
        Manifest others = lake.commit(
                "{\"seen\":\"2026-03-01T17:59:59Z\",\"land\":\"\",\"n\":3}",
                "{\"seen\":\"2026-03-03T01:00:00Z\",\"land\":\"DE\",\"n\":4}");
        for (Artifact file : others.segments().get(0).artifacts()) {
            lake.store.delete(lake.table("visits").lakePath(file.path()));
        }
        String select = "SELECT _offset FROM my_shop.visits WHERE ";
        String inNepal = "SET 'table.local-time-zone' = 'Asia/Kathmandu';";

        assertThat(lake.rows(select + "land IN ('x/y', 'longer') OR land IS NULL"))
                .containsExactlyInAnyOrder("0", "1");
        assertThat(lake.rows(
                        select + "seen BETWEEN TIMESTAMP '2026-03-01 20:00:00' AND TIMESTAMP '2026-03-02 00:00:00'"))
                .containsExactly("0");
        assertThat(lake.rows(inNepal + select + "seen >= '2026-03-02 02:00:00' AND seen < '2026-03-02 03:00:00'"))
                .containsExactly("0");
        assertThat(lake.rows(inNepal + select + "CAST(seen AS DATE) = '2026-03-02'"))
                .containsExactly("0");
        assertThat(lake.rows(inNepal + select + "seen = TIMESTAMP '2026-03-02 02:15:00'"))
                .containsExactly("0");
        assertThat(lake.rows(select + "2 >= n AND _offset > 0")).containsExactly("1");
        QueryException failure = catchThrowableOfType(QueryException.class, () -> lake.rows(select + "land = 'DE'"));
        assertThat(failure).hasMessageContaining("land=DE/n=4/0-").hasMessageContaining("is missing");
        assertThat(failure.wrongStatement()).isFalse();
    }

    @Test
    void aDamagedFileIsNamedUnlessTheQueryNeedsNoneOfTheDamage() throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);
        lake.commit("{\"n\":1}");
        Path file = folder.resolve(lake.store.list("topics/My-Shop/raw").get(0).path());
        byte[] bytes = Files.readAllBytes(file);
        bytes[new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1).indexOf("{\"n\":1}")] = '!';
        Files.write(file, bytes);

        assertThat(lake.rows("SELECT _offset FROM my_shop.messages")).containsExactly("0");
        assertThatThrownBy(() -> lake.rows("SELECT payload FROM my_shop.messages"))
                .hasMessageEndingWith(file.getFileName() + ": is damaged: a page does not match its checksum");
    }

    @Test
    void aMessageOfTheLargestSizeCanBeSelected() throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);
        String payload = "{\"s\":\"" + "x".repeat((8 << 20) - 8) + "\"}";
        lake.commit(payload, payload, "{}");

        assertThat(lake.rows("SELECT payload FROM my_shop.messages LIMIT 3"))
                .map(row -> Base64.getDecoder().decode(row).length)
                .containsExactly(8 << 20, 8 << 20, 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT m FROM my_shop.numbers | line 1, column 8: Column 'm' not found in any table
            SELECT * FROM my_shop.nope | line 1, column 15: Object 'nope' not found within 'weir.my_shop'
            SELECT * FROM `../x`.y | line 1, column 15: Object '../x' not found
            SELECT n FROM my_shop.numbers WHERE | line 1, column 35: the statement ends too early
            SELECT column FROM my_shop.numbers_rejects | line 1, column 8: unexpected "column"; a name that is also a SQL keyword needs `backticks`
            DROP TABLE my_shop.numbers | the catalog weir is read-only: its tables come from Weir's configuration
            INSERT INTO my_shop.numbers SELECT * FROM my_shop.numbers | weir.my_shop.numbers is read-only: publish to its topic instead
            """)
    void aWrongStatementGetsOneLine(String statement, String message) throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);

        QueryException failure = catchThrowableOfType(QueryException.class, () -> lake.rows(statement));

        assertThat(failure).hasMessage(message);
        assertThat(failure.wrongStatement()).isTrue();
    }

    @Test
    void aStreamingQueryReadsFromTheStartAndThenFollows() throws Exception {
        TestLake lake = new TestLake(folder, "numbers: {columns: [{name: n, type: int}], partition_by: [n]}");
        lake.commit("{\"n\":1}");
        try (SqlSession session = new SqlSession(lake.location, true, false, warning -> {})) {
            StringWriter out = new StringWriter() {
                @Override
                public void flush() {
                    if (toString().endsWith("+U,3\n")) {
                        session.cancel();
                    } else if (toString().endsWith("+I,1\n")) {
                        assertThatNoException()
                                .isThrownBy(() -> List.of(lake.commit("{\"n\":9}"), lake.commit("{\"n\":2}")));
                    }
                }
            };

            session.run(
                    "SELECT sum(n) s FROM my_shop.numbers /*+ OPTIONS('poll-interval'='20ms') */ WHERE n < 9",
                    Format.CSV,
                    out);

            assertThat(out).hasToString("_op,s\n+I,1\n-U,1\n+U,3\n");
        }
    }

    @Test
    void aStreamingQueryEndsAtItsLimit() throws Exception {
        TestLake lake = new TestLake(folder, NUMBERS);
        lake.commit("{\"n\":1}", "{\"n\":2}", "{\"n\":3}");
        StringWriter out = new StringWriter();
        try (SqlSession session = new SqlSession(lake.location, true, false, warning -> {})) {
            session.run("SELECT n FROM my_shop.numbers LIMIT 2", Format.CSV, out);
        }

        assertThat(out).hasToString("_op,n\n+I,1\n+I,2\n");
    }

    @Test
    void semicolonsInQuotesAndCommentsEndNoStatement() {
        Statements statements = Statements.split("\uFEFF-- a;\nSELECT ';''' /* ; */, `;`;; USE x; SELECT 'open;");

        assertThat(statements.complete()).containsExactly("SELECT ';''' /* ; */, `;`", "USE x");
        assertThat(statements.rest()).isEqualTo("SELECT 'open;");
        assertThat(Statements.split("SELECT 1; -- done").all()).containsExactly("SELECT 1");
    }
}
