package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.segment.DerivedFiles;
import io.weir.views.expr.Expression;
import io.weir.views.expr.Inputs;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
    private static final String COLUMNS = """
                  - {name: n, type: long}
                  - {name: none, type: long}
                  - {name: bad, type: int, path: $.s, output: false, on_error: set_null}
                  - {name: total, type: "decimal(20,2)"}
                  - {name: f, type: float}
                  - {name: s, type: string}
                  - {name: namespace, type: int}
                  - {name: ts, type: timestamp}
                  - {name: tags, type: list<string>}
                  - {name: user, type: "row<id int, attrs map<string,int>>"}
            """;
    private static final String MESSAGE = """
            {"n":7,"total":123456789012345678.91,"f":0.1,"s":" Iİ😀x ","namespace":4,"ts":"2024-03-05T23:30:00Z",
             "tags":["a",null,"b"],"user":{"id":1,"attrs":{"k":2}}}""";

    private static Tables view(String type, String expr) {
        return TestLake.tables("views:\n  v:\n    columns:\n      - name: out\n        type: " + type
                + "\n        expr: |\n          " + expr + "\n" + COLUMNS);
    }

    private static String evaluate(String type, String expr, String message) {
        DryRun run = new DryRun(TestLake.topic(view(type, expr)), 256, 1);
        run.add(1, message.getBytes(UTF_8));
        DryRun.Outcome outcome = run.outcomes().get(0);
        return outcome.rows().isEmpty()
                ? outcome.rejects().get(0).reason()
                : String.valueOf(outcome.rows().get(0).get(0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            boolean; none > 1; null
            boolean; none != 1; null
            boolean; none == none; null
            boolean; none == null && n != null && bad == null; true
            boolean; none > 1 || n == 7; true
            boolean; none > 1 && n == 8; false
            boolean; none > 1 && n == 7; null
            boolean; !(none > 1); null
            boolean; 1 / (n - 7) > 0 && n == 8; false
            boolean; 'c' in tags; null
            boolean; 'b' in tags && 'k' in user.attrs && !(n in [1, 2.5]); true
            int; none > 1 ? 1 : 2; 2
            boolean; total == 123456789012345678.91 && total > 123456789012345678.90; true
            boolean; '😀' != '' && -total < -123456789012345678.90; true
            boolean; 0.1 + 0.2 == 0.3 && f == 0.1 && n > 6.5 && n == 7.0; true
            decimal(22,3); total * 1.1; 135802467913580246.801
            decimal(22,2); total * 1.1; 135802467913580246.801 has more decimal places than decimal(22,2), and the column has no round
            double; n / 2.0; 3.5
            int; n / 2; 3
            int; n * 1000000000; 7000000000 is out of range for int
            long; n * 9223372036854775807; a number or a time in the expression is out of range
            long; n % (n - 7); division by zero
            long not null; none + 1; is null, but its type is long not null
            int; row['namespace'] + user.id + user.attrs['k'] + coalesce(user.attrs.gone, 0); 7
            string; s.trim().lowerAscii() + upper('i'); iİ😀xI
            string; s.substring(3, 4) + string(s.indexOf('x')) + string(size(s)); 😀46
            string; regex.replace(s, '(😀)x', r'\\1\\1').trim(); Iİ😀😀
            list<string>; tags.filter(t, t != 'a').map(t, t + '!') + ['z']; [b!, z]
            boolean; tags.all(t, t != 'z'); null
            boolean; ts > '2024-03-05' && ts < timestamp('2024-03-06T00:00:00Z'); true
            date; date(ts, 'Asia/Tokyo'); 2024-03-06
            timestamp; ts + duration('99999999h'); +13432-02-15T14:30:00Z is outside the years 1 to 9999
            row<id long>; user; {id=1}
            map<string,double>; {'a': n, 'b': 0.5}; {a=7.0, b=0.5}
            long; _offset + _partition; 0
            """)
    void evaluates(String type, String expr, String expected) {
        assertThat(evaluate(type, expr, MESSAGE)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            totl > 1          | unknown column "totl"; did you mean "total"?
            s > 1             | > cannot mix
            namespace == 0    | CEL reserves the word namespace; write row['namespace']
            n = 1             | CEL writes ==
            n                 | it gives int, but the column is boolean
            s.matches('(')    | bad regular expression
            s.matches(s)      | a pattern in quotes
            s.trimm() == ''   | unknown function "trimm"; did you mean "trim"?
            user.idd == 1     | unknown field "idd"; did you mean "id"?
            ts > 'yesterday'  | expected a timestamp
            out               | out is computed from itself
            """)
    void refusesWhenTheViewLoads(String expr, String message) {
        assertThatThrownBy(() -> view("boolean", expr))
                .hasMessageStartingWith("weir.yaml:6: view v, column out: expr: ")
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tags.exists(a, tags.exists(b, tags.exists(c, a + b == c)))",
                "size(s.replace('a', s)) > 0",
                "size(regex.extractAll(s, 'a*b|a')) > 0",
                "tags.map(t, tags) == tags.map(t, tags)"
            })
    void boundsItsWork(String expr) {
        String message = "{\"s\":\"" + "a".repeat(30_000) + "\",\"tags\":[" + "\"a\",".repeat(5000) + "\"a\"]}";
        assertThat(evaluate("boolean", expr, message)).contains("too much work");
    }

    @Test
    void convertsAFaultyColumnOnceHoweverOftenItIsNamed() {
        int[] reads = {0};
        Inputs inputs = new Inputs() {
            @Override
            public List<String> names() {
                return List.of("n");
            }

            @Override
            public Type use(String name) {
                return Type.Scalar.INT;
            }
        };
        Expression condition = Expression.condition("[1, 2, 3].exists(x, x == n)", inputs);
        assertThatThrownBy(() -> condition.holds(
                        column -> {
                            throw new MismatchException("read " + ++reads[0]);
                        },
                        0))
                .hasMessage("read 1");
        assertThat(reads[0]).isOne();
    }

    @Test
    void judgesARowOnlyOnWhatWhereNeeds(@TempDir Path folder) throws Exception {
        TestLake lake = new TestLake(folder);
        DerivedFiles.Result result = lake.write(
                """
                views:
                  v:
                    columns:
                      - {name: twice, type: int, expr: n * 2, on_error: set_null}
                      - {name: n, type: int, output: false}
                      - {name: other, type: int not null}
                      - {name: loose, type: list<int>, on_error: set_null}
                    where: twice > 0
                """,
                "{\"n\":1,\"other\":1,\"loose\":[1,\"x\"]}",
                "{\"n\":0,\"other\":\"x\",\"loose\":5}",
                "{\"other\":\"x\"}",
                "{\"n\":\"x\",\"other\":1}",
                "{\"n\":2,\"loose\":5}",
                "{\"n\":3,\"other\":3,\"loose\":[3]}");
        assertThat(result.views().get("v"))
                .isEqualTo(new ViewCounts(1, 2, 2, 2, 0, Map.of("loose", 1L, "twice", 0L), null));
        assertThat(lake.query("select * exclude (_ingested_at) from {views/v}"))
                .containsExactly("2|1|null|0|0", "6|3|[3]|0|5");
        assertThat(lake.query("select _offset, \"column\" from {rejects/v}")).containsExactly("3|n", "4|other");
    }
}
