package io.weir.sql.flink;

import io.weir.lake.message.Micros;
import io.weir.sql.read.FlinkTypes;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Unique;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.typeutils.TupleTypeInfo;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/**
 * Turns the changes of a view with {@code unique} into its keyed table, whatever order they come in. A bounded query gets each
 * key's final row, and one that follows gets a changelog. A row of the kind {@link #SUPERSEDED} never wins.
 */
final class WinnerPicker extends KeyedProcessFunction<RowData, RowData, RowData> {
    static final RowKind SUPERSEDED = RowKind.DELETE;
    private static final long serialVersionUID = 1;

    private final ScanSpec scan;
    private final Unique unique;
    private final ArrayList<Field> given;
    private final int timeColumn;
    private final int deleteColumn;

    /** A key's runs of rows with no pause longer than {@code within}: the first and last ingest time, and the winner. Mostly one. */
    private transient ListState<Tuple3<Long, Long, RowData>> runs;

    private transient List<RowData.FieldGetter> order;
    private transient UnaryOperator<RowData> asDeclared;

    /** @param given the columns of the rows that come, which begin with the scan's */
    WinnerPicker(ScanSpec scan, Unique unique, List<Field> given) {
        this.scan = scan;
        this.unique = unique;
        this.given = new ArrayList<>(given);
        this.timeColumn = given.indexOf(Table.INGESTED_AT);
        this.deleteColumn = unique.deleteWhen() == null
                ? -1
                : given.stream().map(Field::name).toList().indexOf(Unique.DELETE);
    }

    static KeySelector<RowData, RowData> keySelector(List<Field> key, List<Field> given) {
        int[] columns = key.stream().mapToInt(given::indexOf).toArray();
        return new KeyOfRow(columns, new RowDataSerializer(FlinkTypes.rowType(key)));
    }

    @Override
    public void open(OpenContext context) {
        runs = getRuntimeContext()
                .getListState(new ListStateDescriptor<>(
                        "runs",
                        new TupleTypeInfo<Tuple3<Long, Long, RowData>>(
                                BasicTypeInfo.LONG_TYPE_INFO,
                                BasicTypeInfo.LONG_TYPE_INFO,
                                InternalTypeInfo.of(FlinkTypes.rowType(given)))));
        order = DeclaredRows.getters(unique.order(given), given);
        asDeclared = DeclaredRows.copier(scan);
    }

    @Override
    public void processElement(RowData row, Context context, Collector<RowData> out) throws Exception {
        long time = Micros.of(row.getTimestamp(timeColumn, 6).toInstant());
        Tuple3<Long, Long, RowData> joined = Tuple3.of(time, time, row);
        List<Tuple3<Long, Long, RowData>> next = new ArrayList<>(List.of(joined));
        List<RowData> shown = new ArrayList<>();
        for (Tuple3<Long, Long, RowData> run : runs.get()) {
            if (time - run.f1 > unique.withinMicros() || run.f0 - time > unique.withinMicros()) {
                next.add(run);
            } else {
                joined.setFields(
                        Math.min(joined.f0, run.f0),
                        Math.max(joined.f1, run.f1),
                        beats(joined.f2, run.f2) ? joined.f2 : run.f2);
                if (isShown(run.f2)) {
                    shown.add(run.f2);
                }
            }
        }
        runs.update(next);
        if (scan.pollInterval() == null) {
            context.timerService().registerEventTimeTimer(Long.MAX_VALUE);
        } else {
            emitChange(shown, joined.f2, out);
        }
    }

    private void emitChange(List<RowData> before, RowData winner, Collector<RowData> out) {
        boolean arrives = isShown(winner) && !before.remove(winner);
        if (arrives && before.size() == 1) {
            emit(RowKind.UPDATE_BEFORE, before.get(0), out);
            emit(RowKind.UPDATE_AFTER, winner, out);
            return;
        }
        before.forEach(row -> emit(RowKind.DELETE, row, out));
        if (arrives) {
            emit(RowKind.INSERT, winner, out);
        }
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<RowData> out) throws Exception {
        for (Tuple3<Long, Long, RowData> run : runs.get()) {
            if (isShown(run.f2)) {
                emit(RowKind.INSERT, run.f2, out);
            }
        }
        runs.clear();
    }

    private void emit(RowKind kind, RowData row, Collector<RowData> out) {
        RowData copy = asDeclared.apply(row);
        copy.setRowKind(kind);
        out.collect(copy);
    }

    private boolean isShown(RowData row) {
        return row.getRowKind() != SUPERSEDED && !deletes(row);
    }

    private boolean deletes(RowData row) {
        return deleteColumn >= 0 && !row.isNullAt(deleteColumn) && row.getBoolean(deleteColumn);
    }

    /** A row that deletes is superseded even when it wins. */
    private boolean competes(RowData row) {
        return row.getRowKind() != SUPERSEDED || deletes(row);
    }

    private boolean beats(RowData row, RowData other) {
        if (!competes(row) || !competes(other)) {
            return competes(row);
        }
        for (RowData.FieldGetter getter : order) {
            Object one = getter.getFieldOrNull(row);
            Object two = getter.getFieldOrNull(other);
            if ((one == null) != (two == null)) {
                return two == null;
            }
            int outcome = one == null || two == null ? 0 : compare(one, two);
            if (outcome != 0) {
                return (outcome > 0) == (unique.keep() == Unique.Keep.LAST);
            }
        }
        return false;
    }

    @SuppressWarnings("unchecked")
    private static int compare(Object one, Object two) {
        // Adding zero makes -0.0 the same as 0.0, as it is to SQL.
        return one instanceof Double || one instanceof Float
                ? Double.compare(((Number) one).doubleValue() + 0.0, ((Number) two).doubleValue() + 0.0)
                : ((Comparable<Object>) one).compareTo(two);
    }

    /** Flink compares and hashes keys by their bytes. */
    private static final class KeyOfRow implements KeySelector<RowData, RowData> {
        private static final long serialVersionUID = 1;
        private final int[] columns;
        private final RowDataSerializer serializer;

        KeyOfRow(int[] columns, RowDataSerializer serializer) {
            this.columns = columns;
            this.serializer = serializer;
        }

        @Override
        public RowData getKey(RowData row) {
            RowData key = serializer
                    .toBinaryRow(ProjectedRowData.from(columns).replaceRow(row))
                    .copy();
            key.setRowKind(RowKind.INSERT);
            return key;
        }
    }
}
