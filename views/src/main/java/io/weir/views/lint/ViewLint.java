package io.weir.views.lint;

import io.weir.views.convert.FormatFamily;
import io.weir.views.convert.TimePattern;
import io.weir.views.convert.TimeReader;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.EventTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Finds the doubts that a view's declaration shows by itself. */
public final class ViewLint {
    /** The metadata columns of Iceberg's engines. */
    private static final Set<String> RESERVED = Set.of(
            "_file",
            "_pos",
            "_deleted",
            "_spec_id",
            "_row_id",
            "_last_updated_sequence_number",
            "_change_type",
            "_change_ordinal",
            "_commit_snapshot_id");

    private ViewLint() {}

    public static List<String> warnings(ViewSpec view) {
        return view.columns().stream()
                .flatMap(column -> doubts(view, column).stream().map(doubt -> about(view, column) + doubt))
                .toList();
    }

    static String about(ViewSpec view, ColumnSpec column) {
        return "view " + view.name() + ", column " + column.name() + ": ";
    }

    private static List<String> doubts(ViewSpec view, ColumnSpec column) {
        List<String> doubts = new ArrayList<>();
        EventTime eventTime = view.eventTime();
        if (eventTime != null
                && eventTime.column().equals(column.name())
                && !column.field().required()) {
            doubts.add("a NULL event time fails a streaming query in Flink; write the type as \"timestamp not null\"");
        }
        if (!column.helper() && RESERVED.contains(column.name().toLowerCase(Locale.ROOT))) {
            doubts.add("Iceberg reserves this name, so Spark cannot read the table through it; choose another");
        }
        if (column.formats().stream()
                        .filter(format -> format.startsWith("epoch_"))
                        .distinct()
                        .count()
                > 1) {
            doubts.add("format has two units: small numbers are taken for the first, whichever was meant");
        }
        for (String format : column.formats()) {
            if (FormatFamily.of(format) == FormatFamily.TIME
                    && !format.startsWith("epoch_")
                    && !format.equals(TimeReader.ISO)) {
                addDoubts(format, column, doubts);
            }
        }
        return doubts;
    }

    private static void addDoubts(String pattern, ColumnSpec column, List<String> doubts) {
        List<String> tokens = TimePattern.tokens(pattern);
        if (column.yearFrom() == null && TimePattern.hasShortYear(pattern)) {
            doubts.add("yy with no year_from means 2000 to 2099; set year_from to the first year that is meant");
        }
        if (tokens.stream().anyMatch(token -> token.matches("n{1,8}"))) {
            doubts.add("n counts nanoseconds: use S, once for each digit of a second's fraction");
        }
        if (tokens.contains("'Z'")
                && column.zone() != null
                && !TimeReader.zone(column.zone()).normalized().equals(ZoneOffset.UTC)) {
            doubts.add("'Z' in quotes is only a letter, so the time is read in " + column.zone() + "; use X");
        }
    }
}
