package io.weir.views.parquet;

import io.weir.views.type.Field;
import io.weir.views.vector.RowOrder;
import io.weir.views.vector.RowVector;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/** Sorts any number of rows in bounded memory: what does not fit waits in sorted runs, which are then merged. */
public final class RowSorter implements Closeable {
    private static final int BATCH_ROWS = 1024;
    private static final int BATCH_BYTES = 256 << 10;

    private final List<Field> columns;
    private final RowOrder order;
    private final long memoryBytes;
    private final List<SortedRun> runs = new ArrayList<>();
    private RowVector pending;

    public RowSorter(List<Field> columns, List<String> sortBy, long memoryBytes) {
        this.columns = columns;
        this.order = new RowOrder(columns, sortBy);
        this.memoryBytes = memoryBytes;
        this.pending = new RowVector(columns);
    }

    /** Returns how many rows it took. */
    public long addAll(RowReader source) throws IOException {
        long count = 0;
        for (RowVector rows = source.next(); rows.size() > 0; rows = source.next()) {
            pending.addRange(rows, 0, rows.size());
            count += rows.size();
            // A vector doubles as it grows.
            if (pending.heapBytes() >= memoryBytes / 2) {
                spill(takePending(), 0);
                if (runs.size() > 1
                        && runs.stream().mapToLong(SortedRun::readerBytes).sum() > memoryBytes) {
                    spill(merged(), runs.size());
                }
            }
        }
        return count;
    }

    /** All the rows. Nothing may be added afterwards. */
    public RowReader sorted() throws IOException {
        if (runs.isEmpty()) {
            return takePending();
        }
        if (pending.size() > 0) {
            spill(takePending(), 0);
        }
        return merged();
    }

    /** Writes a run, in the place of so many of the oldest. */
    private void spill(RowReader rows, int replaced) throws IOException {
        SortedRun run = new SortedRun(columns);
        runs.add(run);
        run.write(rows, new ColumnEncoder());
        for (int left = replaced; left > 0; left--) {
            runs.remove(0).close();
        }
    }

    private RowReader takePending() {
        RowVector rows = pending;
        pending = new RowVector(columns);
        Iterator<Integer> places = IntStream.range(0, rows.size())
                .boxed()
                .sorted((row, other) -> order.compare(rows, row, rows, other))
                .iterator();
        return () -> {
            RowVector batch = new RowVector(columns);
            while (places.hasNext() && hasRoom(batch)) {
                batch.addFrom(rows, places.next());
            }
            return batch;
        };
    }

    private RowReader merged() throws IOException {
        PriorityQueue<Cursor> cursors =
                new PriorityQueue<>((one, other) -> order.compare(one.rows, one.row, other.rows, other.row));
        for (SortedRun run : runs) {
            cursors.add(new Cursor(run.read()));
        }
        return () -> {
            RowVector batch = new RowVector(columns);
            while (!cursors.isEmpty() && hasRoom(batch)) {
                Cursor first = cursors.remove();
                batch.addFrom(first.rows, first.row);
                if (first.advance()) {
                    cursors.add(first);
                }
            }
            return batch;
        };
    }

    private static boolean hasRoom(RowVector batch) {
        return batch.size() == 0 || (batch.size() < BATCH_ROWS && batch.heapBytes() < BATCH_BYTES);
    }

    @Override
    public void close() throws IOException {
        while (!runs.isEmpty()) {
            runs.remove(0).close();
        }
    }

    private static final class Cursor {
        private final RowReader reader;
        private RowVector rows;
        private int row;

        Cursor(RowReader reader) throws IOException {
            this.reader = reader;
            this.rows = reader.next();
        }

        boolean advance() throws IOException {
            if (++row == rows.size()) {
                rows = reader.next();
                row = 0;
            }
            return row < rows.size();
        }
    }
}
