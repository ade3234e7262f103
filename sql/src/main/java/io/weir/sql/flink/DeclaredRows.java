package io.weir.sql.flink;

import io.weir.sql.read.FlinkTypes;
import io.weir.views.type.EventTime;
import io.weir.views.type.Field;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;

/** Makes rows as the catalog declares them: with a query's columns, and an event time in milliseconds. */
final class DeclaredRows {
    private DeclaredRows() {}

    /** Whether rows that have just the scan's columns must be made anew. */
    static boolean differ(ScanSpec scan) {
        return eventTimeColumn(scan) >= 0;
    }

    private static int eventTimeColumn(ScanSpec scan) {
        EventTime eventTime = scan.table().eventTime();
        return eventTime == null ? -1 : scan.columns().indexOf(scan.table().column(eventTime.column()));
    }

    /** Copies rows that begin with the scan's columns. */
    static UnaryOperator<RowData> copier(ScanSpec scan) {
        int column = eventTimeColumn(scan);
        List<RowData.FieldGetter> getters = getters(scan.columns(), scan.columns());
        return row -> {
            GenericRowData copy = new GenericRowData(getters.size());
            for (int index = 0; index < getters.size(); index++) {
                copy.setField(index, getters.get(index).getFieldOrNull(row));
            }
            if (column >= 0 && copy.getField(column) instanceof TimestampData time) {
                copy.setField(column, TimestampData.fromEpochMillis(time.getMillisecond()));
            }
            return copy;
        };
    }

    /** For some of the columns that rows have. */
    static List<RowData.FieldGetter> getters(List<Field> wanted, List<Field> given) {
        List<LogicalType> types = FlinkTypes.rowType(given).getChildren();
        return wanted.stream()
                .map(given::indexOf)
                .map(index -> RowData.createFieldGetter(types.get(index), index))
                .toList();
    }
}
