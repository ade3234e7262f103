package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.Frames;
import io.weir.views.convert.Conversion;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.Unique;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.RowOrder;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns messages into the rows of one view, and keeps them until they are cleared. One thread uses it. */
public final class ViewRows {
    private static final long KEPT_BYTES = 1 << 20;
    private static final int IDLE_BYTES_PER_COLUMN = 512;
    private static final int ELEMENTS_PER_CHECK = 16;
    private static final int LARGE_PAYLOAD_BYTES = 1 << 14;

    private final Table table;
    private final @Nullable PayloadDecoder keys;
    private final @Nullable Parsed parsed;
    private final List<PathRoots.Bound> explode;
    private final Map<String, Column> byName;
    private final Column[] columns;
    private final Column[] helpers;
    private final Column[] forgiving;
    private final Predicate<MessageCursor> where;
    /** The text that {@code unique} orders by, which has a bound. */
    private final @Nullable Column orderText;

    private final Partitioner partitioner;
    private final Conversion bound;
    private final List<String> folders = new ArrayList<>();
    private RowVector rows;
    private @Nullable MessageCursor cursor;
    private int unwatchedElements;
    private int documentBytes;

    /**
     * Adds what the view reads to what is wanted of each payload.
     *
     * @throws InvalidViewException if the view is not valid
     */
    public ViewRows(ViewSpec view, JsonProjection payload) {
        this(view, payload, null);
    }

    /** @param keys reads the keys that are framed */
    public ViewRows(ViewSpec view, JsonProjection payload, @Nullable PayloadDecoder keys) {
        this.keys = keys;
        table = view.table();
        JsonProjection document = view.parse() == null ? payload : new JsonProjection();
        PathRoots roots = new PathRoots(document);
        explode = view.explodeLevels().stream()
                .map(level -> InvalidViewException.blame(null, "explode", () -> roots.explode(level)))
                .toList();
        ColumnCompiler compiler = new ColumnCompiler(
                view, roots, () -> requireNonNull(cursor).message().ingestedAtMicros());
        byName = compiler.all();
        where = compiler.where();
        columns = byName.values().toArray(Column[]::new);
        helpers = view.columns().stream()
                .filter(ColumnSpec::helper)
                .map(column -> byName.get(column.name()))
                .toArray(Column[]::new);
        forgiving = Stream.of(columns).filter(Column::setsNull).toArray(Column[]::new);
        partitioner = InvalidViewException.blame(null, "partition_by", () -> new Partitioner(table, byName));
        Column order = view.unique() == null ? null : byName.get(view.unique().orderBy());
        orderText = order != null && order.field().type() == Type.Scalar.STRING ? order : null;
        bound = Conversion.PLAIN.withMaxBytes(ColumnSourceFactory.messageBytes(view.policy()));
        rows = newVectors(table, byName);
        parsed = view.parse() == null
                ? null
                : new Parsed(
                        InvalidViewException.blame(
                                null,
                                "parse",
                                () -> new EmbeddedJson(
                                        view.parseSteps(), view.policy().maxMemoryBytes())),
                        new JsonIndex(document, Integer.MAX_VALUE).allowingNan());
    }

    /** Throws {@link InvalidViewException} unless the view compiles. */
    public static void check(ViewSpec view) {
        new ViewRows(view, new JsonProjection()).clear();
        InvalidViewException.blame(
                null,
                "sort_by",
                () -> new RowOrder(view.table().columns(), view.table().sortBy()));
    }

    private static RowVector newVectors(Table table, Map<String, Column> columns) {
        columns.values()
                .forEach(column -> column.writeTo(Vector.of(column.field().type())));
        RowVector rows = new RowVector(table.columns());
        for (int index = 0; index < table.columns().size(); index++) {
            requireNonNull(columns.get(table.columns().get(index).name())).writeTo(rows.field(index));
        }
        return rows;
    }

    public Table table() {
        return table;
    }

    public RowVector rows() {
        return rows;
    }

    /** Empty, or like {@code a=1/b=2}. */
    public String folder(int row) {
        return folders.get(row);
    }

    /**
     * Adds all the rows of the message that the index has just read, or throws {@link MismatchException} and adds none.
     *
     * @param jsonIndex the same one at each call
     * @param watchdog is run now and then within a message of many elements, and throws to stop the work
     * @return whether there were any rows
     */
    public boolean add(JsonIndex jsonIndex, int partition, Frames message, Runnable watchdog) {
        if (cursor == null) {
            cursor = new MessageCursor(parsed == null ? jsonIndex : parsed.index(), explode.size(), keys);
        }
        cursor.moveTo(partition, message);
        documentBytes =
                Math.max(message.payloadLength(), jsonIndex.end(JsonIndex.ROOT) - jsonIndex.start(JsonIndex.ROOT));
        int before = rows.size();
        try {
            if (parsed != null) {
                Slice document = document(jsonIndex);
                documentBytes = document.length();
                parsed.index().read(document.bytes(), document.start(), document.length());
            }
            if (explode.isEmpty()) {
                addRow(cursor);
            } else {
                cursor.index = 0;
                unwatchedElements = 0;
                addElements(cursor, 0, watchdog);
            }
        } catch (MismatchException e) {
            truncate(before);
            endMessage(true);
            throw e;
        }
        endMessage(false);
        return rows.size() > before;
    }

    /** What the view's paths see of the payload that the index has just read. Throws {@link MismatchException} as {@link #add} does. */
    public Slice document(JsonIndex jsonIndex) {
        Slice payload = jsonIndex.json(JsonIndex.ROOT);
        return parsed == null ? payload : parsed.embedded().expand(payload);
    }

    private void addElements(MessageCursor at, int level, Runnable watchdog) {
        // Each row may repeat most of the payload, so a large one is watched row by row.
        int interval = documentBytes > LARGE_PAYLOAD_BYTES ? 1 : ELEMENTS_PER_CHECK;
        PathRoots.Bound path = explode.get(level);
        Tokens elements = path.selector().findAll(at.jsonIndex, at.roots[path.level()]);
        for (int element = 0; element < elements.size(); element++) {
            at.roots[level + 1] = elements.get(element);
            if (level + 1 < explode.size()) {
                addElements(at, level + 1, watchdog);
            } else {
                addElement(at);
            }
            if (++unwatchedElements >= interval) {
                unwatchedElements = 0;
                bound.checkSize(heapBytes());
                watchdog.run();
            }
        }
    }

    private void addElement(MessageCursor at) {
        try {
            addRow(at);
        } catch (MismatchException e) {
            throw e.inElement(at.index);
        }
        at.index++;
    }

    private void addRow(MessageCursor at) {
        int row = rows.size();
        at.row = row;
        if (!where.test(at)) {
            truncate(row);
            return;
        }
        for (Column column : columns) {
            column.fill(at, row);
        }
        if (orderText != null && ((BytesVector) orderText.vector()).length(row) > Unique.MAX_ORDER_TEXT_BYTES) {
            throw new MismatchException(
                            "has more than " + Unique.MAX_ORDER_TEXT_BYTES + " bytes, which is the most for order_by")
                    .inColumn(orderText.field().name());
        }
        folders.add(partitioner.folder(row));
        rows.endRow();
    }

    private void endMessage(boolean rejected) {
        for (Column column : forgiving) {
            column.endMessage(rejected);
        }
    }

    private void truncate(int size) {
        rows.truncate(size);
        for (Column helper : helpers) {
            helper.vector().truncate(size);
        }
        if (folders.size() > size) {
            folders.subList(size, folders.size()).clear();
        }
    }

    /** Drops the rows, and the memory that unusually large ones took. */
    public void clear() {
        truncate(0);
        if (heapBytes() > KEPT_BYTES) {
            rows = newVectors(table, byName);
        }
    }

    /** For a view that has no rows and may get none for a while. It keeps room for only a few. */
    public void shrink() {
        if (heapBytes() > (long) IDLE_BYTES_PER_COLUMN * columns.length) {
            rows = newVectors(table, byName);
        }
    }

    /** Drops the rows, the counts of {@link #nulled} and the last message. */
    public void reset() {
        clear();
        cursor = null;
        if (parsed != null) {
            parsed.index().release();
        }
        for (Column column : forgiving) {
            column.resetCounts();
        }
    }

    /** The size of the last message, with its embedded JSON decoded. */
    public int documentBytes() {
        return documentBytes;
    }

    public long heapBytes() {
        long bytes = rows.heapBytes();
        for (Column helper : helpers) {
            bytes += helper.vector().heapBytes();
        }
        return bytes;
    }

    /** For each column with {@code on_error: set_null}, how many values it has turned into NULL. */
    public Map<String, Long> nulled() {
        Map<String, Long> nulled = new TreeMap<>();
        for (Column column : forgiving) {
            nulled.put(column.field().name(), column.nulled());
        }
        return nulled;
    }

    /** A view with {@code parse} reads a document of its own, and not the index that the topic's views share. */
    private record Parsed(EmbeddedJson embedded, JsonIndex index) {}
}
