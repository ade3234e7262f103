package io.weir.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A query that turns each row of {@link EveryType} into one line, which must be the same in every engine. Each part is
 * a pattern for what engines spell in their own ways.
 */
public record Probe(
        String textType,
        String timestamp,
        String clock,
        String hex,
        String listSize,
        String mapSize,
        String item,
        String entry) {
    public static final Probe DUCKDB = new Probe(
            "VARCHAR",
            "strftime(make_timestamp(epoch_us(%s)), '%%Y-%%m-%%d %%H:%%M:%%S.%%f')",
            "%s",
            "hex(%s)",
            "len(%s)",
            "cardinality(%s)",
            "%s[%s]",
            "%s[%s]");
    public static final Probe FLINK = new Probe(
            "STRING",
            "%s",
            // The cast to text leaves out the milliseconds.
            "CAST(%1$s AS STRING) || '.' || CAST(MOD(EXTRACT(MILLISECOND FROM %1$s), 1000) AS STRING)",
            "hex(decode(%s, 'ISO-8859-1'))",
            "cardinality(%s)",
            "cardinality(%s)",
            "%s[%s]",
            "%s[%s]");
    public static final Probe TRINO = new Probe(
            "VARCHAR",
            "CAST(%s AT TIME ZONE 'UTC' AS timestamp(6))",
            "CAST(%s AS time(3))",
            "to_hex(%s)",
            "cardinality(%s)",
            "cardinality(%s)",
            "element_at(%s, %s)",
            "element_at(%s, %s)");
    public static final Probe TRINO_HIVE = new Probe(
            "VARCHAR",
            "%s",
            "date_add('millisecond', %s / 1000, TIME '00:00:00.000')",
            "to_hex(%s)",
            "cardinality(%s)",
            "cardinality(%s)",
            "element_at(%s, %s)",
            "element_at(%s, %s)");
    public static final Probe SPARK = new Probe(
            "STRING",
            "date_format(%s, 'yyyy-MM-dd HH:mm:ss.SSSSSS')",
            "date_format(timestamp_micros(%s), 'HH:mm:ss.SSS')",
            "hex(%s)",
            "cardinality(%s)",
            "cardinality(%s)",
            "try_element_at(%s, %s)",
            "try_element_at(%s, %s)");

    public static final Probe PRESTO = new Probe(
            "VARCHAR",
            "date_format(%s, '%%Y-%%m-%%d %%H:%%i:%%s.%%f')",
            TRINO_HIVE.clock,
            "to_hex(%s)",
            "cardinality(%s)",
            "cardinality(%s)",
            "element_at(%s, %s)",
            "element_at(%s, %s)");

    public static final Probe CLICKHOUSE = new Probe(
            "Nullable(String)",
            "%s",
            "substring(toString(%s), 12, 12)",
            "hex(%s)",
            "length(%s)",
            "length(%s)",
            "%s[%s]",
            "%s[%s]");

    private static final String INGESTED_AT = "|2026-03-01 10:00:00.000000";

    public static List<String> expected() {
        return expected(EveryType.LABELS);
    }

    public static List<String> expected(List<String> labels) {
        List<String> rows = new ArrayList<>(List.of(
                "row|0|x/y|true|-9007199254740993|150|-25|-1234567.89|1234567890123456.78|-12345678901234567890123456.7891"
                        + "|007f|1969-12-31|23:59:58.123|1969-12-31 23:59:59.999999|{\"a\":[1,\"é\"]}"
                        + "|2|1900-01-01 00:00:00.000001|-|2|1|-|1960-06-01 06:15:00.500000|傘|0" + INGESTED_AT,
                "row|1" + "|-".repeat(21) + "|1" + INGESTED_AT,
                "row|2|x/y|false" + "|-".repeat(7) + "|1500-06-01|-|2026-03-01 23:30:00.000000|-|0|-|-|0|-|-|-|-|2"
                        + INGESTED_AT));
        for (String label : labels) {
            rows.add("row|" + rows.size() + "|" + label + "|-".repeat(20) + "|" + rows.size() + INGESTED_AT);
        }
        return rows;
    }

    /** The probe's lines among whatever else a program printed. */
    public static List<String> linesIn(String output) {
        return Pattern.compile("row\\|\\d.*" + Pattern.quote("|") + "\\d{4}-[-\\d :.]{20}\\d")
                .matcher(output)
                .results()
                .map(found -> found.group())
                .toList();
    }

    public String query() {
        return query("my_shop.things");
    }

    public String query(String table) {
        return Stream.of(
                        "id",
                        "label",
                        "lower(CAST(flag AS " + textType + "))",
                        "big",
                        "CAST(ratio * 100 AS INT)",
                        "CAST(share * 100 AS INT)",
                        "price",
                        "total",
                        "huge",
                        "lower(" + hex.formatted("body") + ")",
                        "born",
                        clock.formatted("clock"),
                        timestamp.formatted("seen"),
                        "doc",
                        listSize.formatted("times"),
                        timestamp.formatted(item.formatted("times", 1)),
                        timestamp.formatted(item.formatted("times", 2)),
                        mapSize.formatted("counts"),
                        entry.formatted("counts", "'a'"),
                        entry.formatted("counts", "'b'"),
                        timestamp.formatted("t.trip.began"),
                        item.formatted("t.trip.stops", 1) + ".city",
                        "_offset",
                        timestamp.formatted("_ingested_at"))
                .map(value -> "coalesce(CAST(" + value + " AS " + textType + "), '-')")
                .collect(Collectors.joining("\n|| '|' || ", "SELECT 'row|' || ", " FROM " + table + " t"));
    }
}
