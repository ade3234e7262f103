package io.weir.sql.ddl;

import io.weir.sql.table.LakeTable;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Unique;
import java.util.List;
import java.util.stream.Collectors;

/** A keyed table as a view over the table of its changes, which picks each key's row. */
record KeyedView(Dialect dialect, LakeTable table, LakeTable.Keyed keyed) {
    String select(String changes) {
        Unique unique = keyed.unique();
        List<Field> all = keyed.changes().columns();
        String key = names(unique.key(all));
        String rows = changes;
        Long within = unique.withinSeconds();
        if (within != null) {
            // Rows of one time are peers in the second window, so their order in the first does not matter.
            String time = dialect.column(Table.INGESTED_AT.name());
            String byTime = "PARTITION BY " + key + " ORDER BY " + time;
            rows = with(
                    rows,
                    "max(" + time + ") OVER (" + byTime + " ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING)",
                    "_previous");
            // Without the cast, Flink gives this window's column the same name as the next one's, and fails.
            rows = with(
                    rows,
                    "CAST(sum(CASE WHEN " + time + " > " + dialect.plusSeconds(dialect.name("_previous"), within)
                            + " THEN 1 ELSE 0 END) OVER (" + byTime + ") AS BIGINT)",
                    "_run");
            key += ", " + dialect.name("_run");
        }
        String order = unique.order(all).stream()
                .map(column -> dialect.column(column.name())
                        + (unique.keep() == Unique.Keep.LAST ? " DESC" : "")
                        + (column.required() ? "" : " NULLS LAST"))
                .collect(Collectors.joining(", "));
        return "SELECT " + names(table.columns()) + " FROM "
                + with(rows, "row_number() OVER (PARTITION BY " + key + " ORDER BY " + order + ")", "_rank")
                + "\nWHERE " + dialect.name("_rank") + " = 1"
                + (unique.deleteWhen() == null
                        ? ""
                        : " AND NOT coalesce(" + dialect.column(Unique.DELETE) + ", false)");
    }

    private String with(String rows, String expression, String column) {
        return "(\nSELECT *, " + expression + " AS " + dialect.name(column) + "\nFROM " + rows + ")";
    }

    private String names(List<Field> columns) {
        return columns.stream().map(column -> dialect.column(column.name())).collect(Collectors.joining(", "));
    }
}
