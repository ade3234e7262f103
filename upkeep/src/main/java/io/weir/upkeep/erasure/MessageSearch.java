package io.weir.upkeep.erasure;

import io.weir.lake.error.FailureText;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.topic.TopicSchemas;
import io.weir.views.MessageRows;
import io.weir.views.Tables;
import io.weir.views.convert.Conversion;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Selector;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
import io.weir.views.parquet.RawWriter;
import io.weir.views.parquet.RowIds;
import io.weir.views.parquet.SoughtValues;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.SchemaSource;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import io.weir.views.yaml.Spelling;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds the messages that meet a criterion, in one pass for all its values, wherever that is cheapest. */
final class MessageSearch {
    private static final Set<Type> UNSUITED =
            Set.of(Type.Scalar.FLOAT, Type.Scalar.DOUBLE, Type.Scalar.JSON, Type.Scalar.BOOLEAN);

    private final TopicScan scan;
    private final Criterion criterion;
    private final Tables tables;
    private final PayloadDecoder decoder;
    private final Matches matches = new Matches();
    private final List<String> notes = new ArrayList<>();

    MessageSearch(TopicScan scan, Criterion criterion) {
        this.scan = scan;
        this.criterion = criterion;
        this.tables = Tables.of(scan.definition());
        this.decoder = new PayloadDecoder(scan.definition(), SchemaSource.of(scan.store(), scan.definition()));
    }

    /** Call it once. */
    Matches run() throws IOException, RefusedException {
        switch (criterion.kind) {
            case KEY -> byKey();
            case PATH -> byPath();
            case COLUMN -> byColumn();
        }
        return matches;
    }

    /** What it could not search. */
    List<String> notes() {
        return notes;
    }

    private void byKey() throws IOException {
        SoughtValues keys = SoughtValues.ofBytes(criterion.values);
        boolean framed = scan.definition().payloadFormat().needsSchema()
                || !scan.store()
                        .list(TopicSchemas.folder(scan.definition().name()))
                        .isEmpty();
        // In every partition, as a Kafka producer may put a key in any.
        OffsetSet wanted = OffsetSet.of(scan.offsets().runs());
        OffsetSet inRaw = OffsetSet.of(wanted.within(scan.inventory().totals().inRaw()));
        scan.rows(Layout.RAW, inRaw, List.of(RawWriter.KEY), framed ? null : keys, (values, row, partition, offset) -> {
            if (values instanceof BytesVector key && !key.isNull(row)) {
                matches.add(placeOfKey(keys, key.bytes(), key.start(row), key.length(row)), partition, offset);
            }
        });
        // Asked again, as retention may have taken raw files meanwhile.
        OffsetSet gone = scan.messages(
                wanted.removeAll(inRaw.within(scan.inventory().totals().inRaw())), batch -> {
                    for (Frames message = batch.frames(); message.nextKept(); ) {
                        if (message.keyLength() >= 0) {
                            matches.add(
                                    placeOfKey(keys, message.bytes(), message.keyStart(), message.keyLength()),
                                    batch.partition(),
                                    message.offset());
                        }
                    }
                });
        noteUnkept(gone, Set.of(Artifact.Kind.VIEW, Artifact.Kind.CSV), "--column");
        noteUnkept(gone, Set.of(Artifact.Kind.REJECTS), "--path");
    }

    private int placeOfKey(SoughtValues keys, byte[] bytes, int start, int length) {
        int place = keys.placeOf(bytes, start, length);
        Slice text = place < 0 ? decoder.keyText(bytes, start, length) : null;
        return text == null ? place : keys.placeOf(text.bytes(), text.start(), text.length());
    }

    private void byPath() throws IOException, RefusedException {
        PayloadTest test = new PayloadTest(path(), SoughtValues.ofBytes(criterion.values));
        OffsetSet gone = scan.messages(scan.offsets(), batch -> {
            for (Frames message = batch.frames(); message.nextKept(); ) {
                test.add(
                        message.bytes(),
                        message.payloadStart(),
                        message.payloadLength(),
                        batch.partition(),
                        message.offset());
            }
        });
        TopicScan.RowVisitor payloads = (values, row, partition, offset) -> {
            BytesVector bytes = (BytesVector) values;
            test.add(bytes.bytes(), bytes.start(row), bytes.length(row), partition, offset);
        };
        scan.rows(Layout.RAW, gone, List.of(RawWriter.COLUMNS.get(RawWriter.COLUMNS.size() - 1)), null, payloads);
        gone.removeAll(scan.inventory().totals().inRaw());
        for (Table table : tables.all()) {
            scan.rows(
                    Layout.rejectsFolder(table.view(), table.version()),
                    gone,
                    List.of(Table.REJECTS.get(Table.REJECTS.size() - 1)),
                    null,
                    payloads);
        }
        noteUnkept(gone, Set.of(Artifact.Kind.VIEW, Artifact.Kind.CSV), "--column");
        if (test.sawOtherName) {
            notes.add(
                    "messages whose schema has an earlier name for that field; the name of its column in records finds all");
        }
        if (test.sawMessage && !test.sawValue) {
            notes.add("every message, as none has a string or a number at that path; check the path");
        }
    }

    private JsonPath path() throws RefusedException {
        if (!scan.definition().payloadFormat().hasPaths()) {
            throw Criterion.invalid("the topic has format bytes, so a path finds nothing in its messages");
        }
        JsonPath path;
        try {
            path = JsonPath.parse(criterion.target);
        } catch (IllegalArgumentException e) {
            throw Criterion.invalid(FailureText.of(e));
        }
        if (path.relative()) {
            throw Criterion.invalid("the path must start with $");
        }
        return path;
    }

    private void noteUnkept(OffsetSet gone, Set<Artifact.Kind> kinds, String option) throws IOException {
        Set<String> unsearched = new TreeSet<>();
        scan.inventory()
                .forEach(
                        files -> kinds.contains(files.kind()) && gone.overlapsAny(files.offsets()),
                        file -> unsearched.add(file.table()));
        if (!unsearched.isEmpty()) {
            notes.add("rows whose messages are no longer kept, in " + String.join(", ", unsearched) + "; " + option
                    + " finds those");
        }
    }

    private void byColumn() throws IOException, RefusedException {
        String[] names = criterion.target.split("\\.", 2);
        List<Table> versions = tables.all().stream()
                .filter(table -> table.view().equals(names[0]))
                .toList();
        if (names.length < 2 || versions.isEmpty()) {
            throw Criterion.invalid(
                    names.length < 2
                            ? "expected a column as VIEW.NAME"
                            : "the topic has no view " + names[0]
                                    + Spelling.hint(
                                            names[0],
                                            tables.all().stream()
                                                    .map(Table::view)
                                                    .distinct()
                                                    .toList()));
        }
        Map<Table, Field> columns = new LinkedHashMap<>();
        versions.forEach(table -> table.columns().stream()
                .filter(column -> column.name().equals(names[1]))
                .forEach(column -> columns.put(table, column)));
        if (columns.isEmpty()) {
            throw Criterion.invalid("view " + names[0] + " has no column " + names[1]
                    + Spelling.hint(
                            names[1],
                            versions.stream()
                                    .flatMap(table -> table.columns().stream())
                                    .map(Field::name)
                                    .distinct()
                                    .toList()));
        }
        for (Map.Entry<Table, Field> column : columns.entrySet()) {
            byColumn(column.getKey(), column.getValue());
        }
        TopicTotals totals = scan.inventory().totals();
        long rowless = columns.keySet().stream()
                .map(table -> totals.view(table.view(), table.version()))
                .mapToLong(view -> view.rejected() + view.filtered())
                .min()
                .orElse(0);
        notes.add(
                "messages with no value in that column: " + rowless + " that the view has rejected or filtered so far,"
                        + " and any from before it had the column; --path finds those");
    }

    private void byColumn(Table table, Field column) throws IOException, RefusedException {
        SoughtValues sought = converted(column);
        OffsetSet built = OffsetSet.of(scan.offsets()
                .within(scan.inventory()
                        .totals()
                        .view(table.view(), table.version())
                        .built()));
        String folder = Layout.viewFolder(table.view(), table.version());
        scan.rows(
                folder,
                built,
                List.of(column),
                sought,
                (values, row, partition, offset) -> matches.add(sought.placeOf(values, row), partition, offset));
        MessageRows.Maker maker = MessageRows.maker(
                        scan.store(), scan.definition(), Artifact.Kind.VIEW, table.view(), table.version())
                .orElse(null);
        if (maker == null) {
            return;
        }
        // Those that are in no file of the view: uncommitted, in a gap, or retired from it.
        built.removeAll(scan.inventory().totals().retired().getOrDefault(folder, List.of()));
        int index = maker.columns().indexOf(column);
        RowIds ids = new RowIds(maker.columns());
        scan.keptMessages(scan.offsets().removeAll(built.runs()), batch -> {
            MessageRows reader = maker.read(List.of(batch));
            for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
                for (int row = 0; row < rows.size(); row++) {
                    matches.add(sought.placeOf(rows.field(index), row), batch.partition(), ids.offset(rows, row));
                }
            }
        });
    }

    private SoughtValues converted(Field column) throws RefusedException {
        String type = TypeText.of(column.type());
        if (!column.parts().isEmpty() || UNSUITED.contains(column.type())) {
            throw Criterion.invalid(
                    "column " + column.name() + " has the type " + type + ", which names nobody; use --path");
        }
        Vector values = Vector.of(column.type());
        ScalarConverter converter = new ScalarConverter(column, Conversion.PLAIN);
        for (byte[] value : criterion.values) {
            try {
                converter.append(JsonKind.STRING, new Slice().set(value, 0, value.length), values);
            } catch (MismatchException e) {
                throw Criterion.invalid("column " + column.name() + " has the type " + type + ", and value "
                        + (values.size() + 1) + " of those given is not of that type");
            }
        }
        return SoughtValues.of(values);
    }

    /** A payload matches if the path leads to a string or a number that is written as one of the values. */
    private final class PayloadTest {
        private final Selector selector;
        private final JsonIndex index;
        private final SoughtValues sought;
        private final @Nullable ViewSpec records = tables.activeViews().stream()
                .filter(view -> view.keys() != null)
                .findAny()
                .orElse(null);
        boolean sawMessage;
        boolean sawValue;
        boolean sawOtherName;

        PayloadTest(JsonPath path, SoughtValues sought) {
            JsonProjection projection = new JsonProjection();
            this.selector = new Selector(path, projection);
            this.index = new JsonIndex(projection, Integer.MAX_VALUE).allowingNan();
            this.sought = sought;
        }

        void add(byte[] payload, int start, int length, int partition, long offset) {
            // A reject has no header that says which schema a bare payload has.
            for (int schema = Math.max(1, decoder.bareSchemas()); schema > 0; schema--) {
                add(payload, start, length, schema, partition, offset);
            }
        }

        private void add(byte[] payload, int start, int length, int schema, int partition, long offset) {
            try {
                boolean byOwnName = search(decoder.decode(payload, start, length, schema), partition, offset);
                Slice renamed = records == null ? null : decoder.decodeRenamed(records, payload, start, length, schema);
                sawOtherName |= renamed != null && !search(renamed, partition, offset) && byOwnName;
            } catch (MismatchException ofAnotherKind) {
                // No path leads into it.
            }
        }

        /** Returns whether the path leads to anything. */
        private boolean search(Slice json, int partition, long offset) {
            index.read(json.bytes(), json.start(), json.length());
            sawMessage = true;
            Tokens found = selector.findAll(index, JsonIndex.ROOT);
            for (int each = 0; each < found.size(); each++) {
                JsonKind kind = index.kind(found.get(each));
                if (kind == JsonKind.STRING || kind == JsonKind.NUMBER) {
                    sawValue = true;
                    Slice text = index.text(found.get(each));
                    matches.add(sought.placeOf(text.bytes(), text.start(), text.length()), partition, offset);
                }
            }
            return found.size() > 0;
        }
    }
}
