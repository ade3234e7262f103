package io.weir.views;

import static io.weir.views.TestLake.tables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.TypeText;
import io.weir.views.yaml.ConfigException;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TablesTest {
    private static final String A = "{name: a, type: int}";

    private static JsonNode view(String body) {
        return tables("views: {v: {" + body + "}}").toJson();
    }

    private static List<String> fields(JsonNode stored) {
        return Tables.fromJson(stored).active().get(0).columns().stream()
                .filter(field -> !field.name().startsWith("_"))
                .flatMap(field -> field.flatten().stream())
                .map(field -> field.name() + field.id() + (field.required() ? "!" : ""))
                .toList();
    }

    @Test
    void takesNewNullableColumnsAndPoliciesInPlace() {
        JsonNode first = Tables.evolve(null, view("columns: [" + A + "]"));
        JsonNode declared = view("required: true, on_error: fail, limits: {max_time: 5s}, "
                + "columns: [{name: b, type: list<int>}, {name: a, type: INT, path: \"$['a']\", on_error: set_null}]");
        JsonNode second = Tables.evolve(first, declared);
        assertThat(fields(second)).containsExactly("b6", "element7", "a5");
        assertThat(Tables.fromJson(second).activeViews().get(0).policy().required())
                .isTrue();
        assertThat(Tables.evolve(second, declared)).isEqualTo(second);
        assertThat(Tables.evolve(second, second)).isEqualTo(second);
        assertThat(Tables.evolve(null, Tables.NONE.toJson())).hasToString("{}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            columns: [{name: a, type: long}]                            | type of column a changed from int to long
            columns: [{name: a, type: int, path: $.b}]                  | path of column a changed
            columns: [{name: a, type: int, default: 1}]                 | default of column a changed
            columns: [{name: b, type: int}]                             | column a was removed
            columns: [{name: a, type: int}, {name: b, type: int not null}] | new column b is not null
            columns: [{name: a, type: int}], partition_by: a            | partition_by changed
            columns: [{name: a, type: int}], unique: {by: a}            | unique changed
            """)
    void refusesOtherChangesUntilTheVersionIsRaised(String body, String problem) {
        JsonNode stored = view("columns: [" + A + "]");
        assertThatThrownBy(() -> Tables.evolve(stored, view(body)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("view v", problem, "raise `version` to 2");
        JsonNode raised = Tables.evolve(stored, view("version: 2, " + body));
        assertThat(Tables.fromJson(raised).all()).extracting(Table::version).containsExactly(1, 2);
        assertThat(Tables.fromJson(raised).active()).extracting(Table::version).containsExactly(2);
        assertThatThrownBy(() -> Tables.evolve(raised, stored)).hasMessageContaining("lower than the lake's");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            keep: last                               | the key "by" is missing
            by: []                                   | by: expected 1 to 16 different columns
            by: [a, a]                               | by: expected 1 to 16 different columns
            by: [nome]                               | by: the view has no column "nome"
            by: [hidden]                             | by: the view has no column "hidden"
            by: [price]                              | by: column price has the type double
            by: [name]                               | by: column name has on_error: set_null
            by: a, order_by: tags                    | order_by: column tags has the type list<int>
            by: a, keep: newest                      | expected one of first, last
            by: a, keep: first, delete_when: a == 1  | delete_when: it needs keep: last
            by: a, delete_when: a + 1                | delete_when:
            by: a, delete_when: b == 1               | delete_when:
            by: a, within: 500ms                     | within: must be whole seconds
            """)
    void namesTheMistakeInAUnique(String unique, String problem) {
        String columns = A + ", {name: name, type: string, on_error: set_null}, {name: price, type: double},"
                + " {name: tags, type: list<int>}, {name: hidden, type: int, output: false}";
        assertThatThrownBy(() -> view("columns: [" + columns + "], unique: {" + unique + "}"))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("weir.yaml:1", problem);
    }

    @Test
    void keepsTheTablesOfAViewThatIsNoLongerDeclared() {
        JsonNode declared = view("columns: [" + A + "]");
        JsonNode without = Tables.evolve(declared, Tables.NONE.toJson());
        assertThat(Tables.fromJson(without).active()).isEmpty();
        assertThat(Tables.fromJson(without).all())
                .isEqualTo(Tables.fromJson(declared).all());
        assertThat(Tables.evolve(without, declared)).isEqualTo(declared);
        assertThatThrownBy(() -> Tables.evolve(
                        without, tables("views: {V: {columns: [" + A + "]}}").toJson()))
                .hasMessageContaining("collides with the view v");
    }

    @Test
    void takesASchemaThatOnlyAddsFields() {
        JsonNode first = tables("schema: {id: string not null, c: row<x int>}").toJson();
        JsonNode second = Tables.evolve(
                first,
                tables("schema: {n: int not null, id: string not null, c: 'row<w int, x int>'}")
                        .toJson());
        assertThat(fields(second)).containsExactly("n8", "id5!", "c6", "w9", "x7");
        assertThat(Tables.fromJson(second).schema().orElseThrow().get(0).required())
                .isTrue();
        assertThatThrownBy(() -> Tables.evolve(second, first)).hasMessageContaining("raise `schema_version` to 2");
        JsonNode third = Tables.evolve(
                second, tables("{schema_version: 2, schema: {id: long}}").toJson());
        assertThat(fields(third)).containsExactly("id5");
    }

    @Test
    void keepsAPublishersSchemaAcrossDeclarations() {
        Field id = TypeText.parse("id", "long");
        Tables declared = tables("schema: {id: long}");
        assertThat(declared.withClientSchema(List.of(id))).isSameAs(declared);
        JsonNode extended = declared.withClientSchema(List.of(id, TypeText.parse("more", "string")))
                .toJson();
        assertThat(Tables.evolve(extended, declared.toJson())).isEqualTo(extended);
        assertThat(Tables.evolve(extended, Tables.NONE.toJson())).isEqualTo(extended);
        assertThat(Tables.fromJson(Tables.evolve(declared.toJson(), Tables.NONE.toJson()))
                        .schema())
                .isEmpty();
        assertThatThrownBy(() -> Tables.fromJson(extended).withClientSchema(List.of(id)))
                .hasMessageContaining("field more was removed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {name: t, type: "decmal(12,2)"}            | t: unknown type "decmal(12,2)"; did you mean "decimal(12,2)"?
            {name: t, type: int, pth: $.a}             | t: unknown key "pth"; did you mean "path"?
            {name: A, type: int}                       | A: "A" and "a" differ only in case
            {name: t, type: "row<x int, X int>"}       | t: "X" and "x" differ only in case
            {name: _Offset, type: int}                 | _Offset: Weir adds a column
            {name: t, type: int, path: $..a}           | t: bad path "$..a"
            {name: t, type: int, path: $.user-agent}   | t: bad path "$.user-agent": write the name "user-agent" in brackets: $['user-agent']
            {name: t, type: int, path: "@.a"}          | t: path: @ is the element of explode
            {name: t, type: int, path: "$.a[*]"}       | t: path: a wildcard gives a list
            {name: t, type: int, path: $.a, key: true} | t: has both path and key
            {name: t, type: int, default: x}           | t: default: expected int, found "x"
            {name: t, type: int, format: epoch_s}      | t: format: "epoch_s" would be for a date
            {name: t, type: date, format: epoch_m}     | t: format: unknown format "epoch_m"; did you mean
            {name: t, type: date, format: YYYY-MM-dd}  | t: format: the pattern "YYYY-MM-dd" gives no whole date
            {name: t, type: timestamp, format: "yyyy-MM-dd hh:mm"} | t: format: the pattern "yyyy-MM-dd hh:mm" gives no whole time
            {name: t, type: timestamp, zone: Europe/Berln} | t: zone: unknown zone "Europe/Berln"; did you mean "Europe/Berlin"?
            {name: t, type: int not null, on_error: set_null} | t: on_error: set_null needs
            """)
    void namesTheLineOfAMistakeInAColumn(String column, String message) {
        assertThatThrownBy(() -> tables("views:\n  v:\n    columns:\n      - " + A + "\n      - " + column))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith("weir.yaml:5: view v, column " + message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            partition_by: [contry]   | unknown column "contry"; did you mean "country"?
            partition_by: [at]       | did you mean "day(at)"?
            partition_by: [day(at)]  | are named at_day, and so is a column
            partition_by: [week(at)] | unknown function "week"
            partition_by: [day(country)] | needs a timestamp
            explode: $.items[*]      | with explode a column needs a path
            """)
    void refusesAMistakeInAView(String line, String message) {
        String columns = "[{name: country, type: string}, {name: at, type: timestamp}, {name: AT_day, type: int}]";
        assertThatThrownBy(() -> tables("views:\n  v:\n    columns: " + columns + "\n    " + line))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"messages", "X", "x_rejects", "x_v2", "x_v2_rejects", "records", "../x", "a-b"})
    void refusesNamesThatSqlCouldNotTellApart(String name) {
        String body = ": {columns: [" + A + "]}\n";
        assertThatThrownBy(() -> tables("schema: {a: int}\nviews:\n  x" + body + "  " + name + body))
                .hasMessageStartingWith("weir.yaml:4: view " + name + ": ");
    }

    @Test
    void readsAViewFromItsOwnFile(@TempDir Path folder) throws IOException {
        Path view =
                Files.writeString(Files.createDirectory(folder.resolve("views")).resolve("v.yaml"), "columns:\n- " + A);
        YamlNode topic = YamlNode.parse(folder.resolve("weir.yaml"), "views: {v: views/v.yaml}", Map.of());
        assertThat(tables(topic).toJson()).isEqualTo(view("columns: [" + A + "]"));
        Files.writeString(view, "columns:\n- {name: a}");
        assertThatThrownBy(() -> tables(topic)).hasMessage(view + ":2: view v, column a: the key \"type\" is missing");
    }
}
