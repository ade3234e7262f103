package io.weir.views.extract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.Frames;
import io.weir.lake.message.LittleEndian;
import io.weir.views.convert.Conversion;
import io.weir.views.convert.Converter;
import io.weir.views.convert.FormatFamily;
import io.weir.views.convert.ListConverter;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.convert.TimePattern;
import io.weir.views.convert.TimeReader;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Selector;
import io.weir.views.json.Slice;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.FailurePolicy;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.Vector;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes the source of one column that reads the message itself, and refuses options that do not suit the column. */
final class ColumnSourceFactory {
    private final ColumnSpec column;
    private final Field field;
    private final Conversion conversion;
    private final boolean atParsePath;

    ColumnSourceFactory(ColumnSpec column, ViewSpec view, LongSupplier ingestedAtMicros) {
        this.atParsePath =
                view.parseSteps().stream().anyMatch(step -> step.path().equals(column.path()));
        this.column = column;
        this.field = column.field();
        String zone = column.zone();
        this.conversion = new Conversion(
                column.formats(),
                zone == null ? ZoneOffset.UTC : blame("zone", () -> TimeReader.zone(zone)),
                Objects.requireNonNullElse(column.yearFrom(), Conversion.DEFAULT_YEAR_FROM),
                ingestedAtMicros,
                Objects.requireNonNullElse(column.round(), RoundingMode.UNNECESSARY),
                messageBytes(view.policy()));
        List<Type> types = field.flatten().stream().map(Field::type).toList();
        boolean hasDay = types.contains(Type.Scalar.TIMESTAMP) || types.contains(Type.Scalar.DATE);
        for (String format : column.formats()) {
            blame("format", () -> FormatFamily.check(format, types));
        }
        require(
                column.yearFrom() == null
                        || column.formats().stream()
                                .anyMatch(format -> FormatFamily.of(format) == FormatFamily.TIME
                                        && TimePattern.hasShortYear(format)),
                "year_from",
                "only a pattern with yy has one");
        require(zone == null || hasDay, "zone", "only a date or timestamp has one");
        require(
                column.round() == null || types.stream().anyMatch(Type.Decimal.class::isInstance),
                "round",
                "only a decimal is rounded");
        boolean reads = column.expr() == null;
        require(reads || column.format() == null, "format", "it is for reading a message, so it does not go with expr");
        require(reads || zone == null, "zone", "it does not go with expr, whose functions take a zone of their own");
        require(reads || column.fallback() == null, "default", "it does not go with expr; use coalesce");
        require(!column.setNull() || !field.required(), "on_error", "set_null needs a type without \"not null\"");
    }

    /** The most heap that the rows of one message may take. */
    static long messageBytes(FailurePolicy policy) {
        return Math.max(Conversion.DEFAULT_MAX_BYTES, policy.maxMemoryBytes() / 4);
    }

    Conversion conversion() {
        return conversion;
    }

    /** Adds what it reads to what is wanted of each payload. */
    ColumnSource source(PathRoots roots) {
        if (column.path() == null) {
            return column.timestamp() ? timestamp() : column.key() ? key() : envelope();
        }
        JsonPath path = JsonPath.parse(column.path());
        PathRoots.Bound bound = blame("path", () -> roots.bind(path));
        Selector selector = bound.selector();
        int level = bound.level();
        if (path.hasWildcard()) {
            require(
                    field.type() instanceof Type.ListOf,
                    "path",
                    "a wildcard gives a list, so the type must be one, such as list<" + TypeText.of(field.type())
                            + ">");
            require(
                    column.fallback() == null,
                    "default",
                    "a wildcard gives an empty list if nothing matches, so it is never missing");
            ListConverter list = blame("format", () -> new ListConverter(field, conversion, selector.target()));
            return (cursor, out) ->
                    list.appendItems(cursor.jsonIndex, selector.findAll(cursor.jsonIndex, cursor.roots[level]), out);
        }
        // The string that was parsed is still there for a column that wants it as text.
        Field read = atParsePath && field.type() == Type.Scalar.STRING
                ? new Field(field.id(), field.name(), Type.Scalar.JSON, field.required())
                : field;
        Converter converter = blame("format", () -> Converter.of(read, conversion, selector.target()));
        return new PathSource(selector, level, converter, missing(converter));
    }

    /** It is converted as a number of milliseconds in the payload would be. */
    private ColumnSource timestamp() {
        boolean asTime = field.type() == Type.Scalar.TIMESTAMP;
        require(
                asTime || field.type() == Type.Scalar.LONG,
                "timestamp",
                "the type must be timestamp, or long for milliseconds");
        require(column.format() == null, "format", "it does not go with timestamp");
        ScalarConverter converter =
                new ScalarConverter(field, asTime ? conversion.forConstants(List.of("epoch_ms")) : conversion);
        ColumnSource missing = missing(converter);
        Slice text = new Slice();
        return (cursor, out) -> {
            long millis = cursor.message().timestampMillis();
            if (millis < 0) {
                missing.append(cursor, out);
            } else {
                byte[] digits = Long.toString(millis).getBytes(UTF_8);
                converter.append(JsonKind.NUMBER, text.set(digits, 0, digits.length), out);
            }
        };
    }

    /** A framed key is converted as a payload's value would be, unless its bytes are asked for. A string takes any as its JSON. */
    private ColumnSource key() {
        if (field.type() == Type.Scalar.BYTES) {
            return envelope();
        }
        boolean takesText = field.parts().isEmpty() && field.type() != Type.Scalar.JSON;
        JsonProjection wanted = new JsonProjection();
        Converter converter = blame("format", () -> Converter.of(field, conversion, wanted));
        JsonIndex index = new JsonIndex(wanted, Integer.MAX_VALUE);
        ColumnSource unframed = takesText ? envelope() : missing(converter);
        return (cursor, out) -> {
            Slice json = cursor.framedKey();
            if (json == null && (takesText || cursor.message().keyLength() < 0)) {
                unframed.append(cursor, out);
                return;
            }
            json = json == null
                    ? new Slice()
                            .set(
                                    cursor.message().bytes(),
                                    cursor.message().keyStart(),
                                    cursor.message().headersStart())
                    : json;
            index.read(json.bytes(), json.start(), json.length());
            JsonKind kind = index.kind(JsonIndex.ROOT);
            if (field.type() == Type.Scalar.STRING && (kind == JsonKind.OBJECT || kind == JsonKind.ARRAY)) {
                ((BytesVector) out).add(json.bytes(), json.start(), json.length());
            } else {
                converter.append(index, JsonIndex.ROOT, out);
            }
        };
    }

    /** The key and headers are text, converted as a JSON string with that content would be. */
    private ColumnSource envelope() {
        String header = column.header();
        require(
                field.parts().isEmpty() && field.type() != Type.Scalar.JSON,
                "header",
                "it is text, so the type cannot be " + column.type());
        byte[] name = header == null ? null : header.getBytes(UTF_8);
        ScalarConverter converter = blame("format", () -> new ScalarConverter(field, conversion));
        ColumnSource missing = missing(converter);
        Slice text = new Slice();
        return (cursor, out) -> {
            try {
                if (!(name == null ? findKey(cursor.message(), text) : findHeader(cursor.message(), name, text))) {
                    missing.append(cursor, out);
                } else if (field.type() == Type.Scalar.BYTES && column.format() == null) {
                    ((BytesVector) out).add(text.bytes(), text.start(), text.length());
                } else if (text.isUtf8()) {
                    converter.append(JsonKind.STRING, text, out);
                } else {
                    throw new MismatchException("is not UTF-8; the type bytes takes it as it is");
                }
            } finally {
                text.release();
            }
        };
    }

    private static boolean findKey(Frames message, Slice text) {
        text.set(message.bytes(), message.keyStart(), message.headersStart());
        return message.keyLength() >= 0;
    }

    /** Proxies change the case of HTTP's names, so another case will do if no header has the very name. */
    private static boolean findHeader(Frames message, byte[] name, Slice text) {
        byte[] bytes = message.bytes();
        boolean found = false;
        for (int at = message.headersStart(); at < message.payloadStart(); ) {
            int nameStart = at + Integer.BYTES;
            int nameEnd = nameStart + LittleEndian.readInt(bytes, at);
            at = nameEnd + Integer.BYTES + LittleEndian.readInt(bytes, nameEnd);
            boolean exact = Arrays.equals(bytes, nameStart, nameEnd, name, 0, name.length);
            if (exact || (!found && nameEnd - nameStart == name.length && matchesInAnyCase(bytes, nameStart, name))) {
                text.set(bytes, nameEnd + Integer.BYTES, at);
                found = true;
            }
        }
        return found;
    }

    private static boolean matchesInAnyCase(byte[] bytes, int start, byte[] name) {
        for (int index = 0; index < name.length; index++) {
            if (Character.toLowerCase(bytes[start + index]) != Character.toLowerCase(name[index])) {
                return false;
            }
        }
        return true;
    }

    private ColumnSource missing(Converter converter) {
        String fallback = column.fallback();
        if (fallback == null) {
            return (cursor, out) -> converter.appendNull(true, out);
        }
        Vector value = blame("default", () -> constant(fallback));
        return (cursor, out) -> out.addFrom(value, 0);
    }

    /** A default may be written in the column's format, or in ISO 8601 or as a number. */
    private Vector constant(String json) {
        List<String> formats = Stream.concat(conversion.formats().stream(), Stream.of(TimeReader.ISO))
                .filter(format -> json.startsWith("\"") || !format.equals(FormatFamily.UNSCALED_BASE64))
                .distinct()
                .toList();
        JsonProjection projection = new JsonProjection();
        Converter converter = Converter.of(field, conversion.forConstants(formats), projection);
        JsonIndex jsonIndex = new JsonIndex(projection, Integer.MAX_VALUE);
        byte[] bytes = json.getBytes(UTF_8);
        jsonIndex.read(bytes, 0, bytes.length);
        Vector value = Vector.of(field.type());
        converter.append(jsonIndex, JsonIndex.ROOT, value);
        return value;
    }

    private <T> T blame(String key, Supplier<T> step) {
        return InvalidViewException.blame(column.name(), key, step);
    }

    private void require(boolean holds, String key, String problem) {
        if (!holds) {
            throw new InvalidViewException(column.name(), key, key + ": " + problem);
        }
    }

    /** A class of its own, so that the compiler can put the usual source into the loop over the columns. */
    private record PathSource(Selector selector, int level, Converter converter, ColumnSource missing)
            implements ColumnSource {
        @Override
        public void append(MessageCursor cursor, Vector out) {
            int token = selector.find(cursor.jsonIndex, cursor.roots[level]);
            if (token == JsonIndex.MISSING) {
                missing.append(cursor, out);
            } else {
                converter.append(cursor.jsonIndex, token, out);
            }
        }
    }
}
