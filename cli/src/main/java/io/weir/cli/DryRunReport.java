package io.weir.cli;

import io.weir.lake.manifest.ViewCounts;
import io.weir.views.DryRun;
import io.weir.views.text.ValueText;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints what a sample became: counts, a row on each line as JSON, and rejects with their lines. */
record DryRunReport(String sample, PrintWriter out) {
    /** Returns whether every message went through. */
    boolean print(String topic, DryRun run) {
        out.println("topic " + topic + ": " + run.accepted() + " accepted, " + run.refused() + " rejected on publish");
        printRejects(run.refusals(), run.refused());
        boolean clean = run.refused() == 0;
        for (DryRun.Outcome view : run.outcomes()) {
            ViewCounts counts = view.counts();
            out.println();
            out.println("view " + view.table().view() + ": " + view.rowCount()
                    + (view.rowCount() == 1 ? " row; " : " rows; ") + counts.kept() + " kept, " + counts.filtered()
                    + " filtered, " + counts.rejected() + " rejected");
            view.rows().forEach(row -> out.println("  " + ValueText.json(ownColumns(view, row))));
            printRest(view.rowCount() - view.rows().size(), "rows");
            printRejects(view.rejects(), counts.rejected());
            Objects.requireNonNullElse(counts.nulled(), Map.<String, Long>of())
                    .forEach((column, count) -> out.println("  column " + column + ": " + count + " set to NULL"));
            view.failure().ifPresent(cause -> out.println("  the view would fail: " + cause));
            clean &= counts.rejected() == 0 && view.failure().isEmpty();
        }
        return clean;
    }

    private void printRejects(List<DryRun.Reject> shown, long count) {
        for (DryRun.Reject reject : shown) {
            String why = (reject.field().isEmpty() ? "" : reject.field() + ": ") + reject.reason();
            out.println("  " + sample + ":" + reject.line() + ": rejected: " + why.replaceAll("\\p{Cc}", "?"));
        }
        printRest(count - shown.size(), "rejects");
    }

    private void printRest(long count, String what) {
        if (count > 0) {
            out.println("  ... " + count + " more; --rows N shows more " + what);
        }
    }

    /** Offsets and the time of ingest would be made up. */
    private static Map<String, @Nullable Object> ownColumns(DryRun.Outcome view, List<@Nullable Object> row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (int index = 0; index < row.size(); index++) {
            Field column = view.table().columns().get(index);
            if (!List.of(Table.PARTITION, Table.OFFSET, Table.INGESTED_AT).contains(column)) {
                Object value = row.get(index);
                values.put(
                        column.name(),
                        value instanceof ByteBuffer bytes && view.hexColumns().contains(column.name())
                                ? HexFormat.of().formatHex(bytes.array())
                                : value);
            }
        }
        return values;
    }
}
