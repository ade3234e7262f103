package io.weir.server.seaweed;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.google.protobuf.ByteString;
import io.weir.api.seaweed.Schema;
import io.weir.api.v1.Delivery;
import io.weir.views.convert.Conversion;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON payloads as records, by the same rules as the topic's view {@code records}. What the schema does not name,
 * or what was published before it and does not fit, keeps its JSON type. One thread uses it at a time.
 */
final class RecordDecoder {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();
    private static final Pattern LOCAL_TIMESTAMP = Pattern.compile("\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+");
    private static final Pattern PRECISION = Pattern.compile("-?\\d{1,9}");
    private static final int LONGEST_EXACT_DECIMAL = 100;

    private final Type.Row schema;
    private final Consumer<String> onUnknownField;
    private final Map<Type, Scalars> scalars = new HashMap<>();
    private final Slice text = new Slice();

    RecordDecoder(Type.Row schema, Consumer<String> onUnknownField) {
        this.schema = schema;
        this.onUnknownField = onUnknownField;
    }

    /** Throws if the payload is not a JSON object. */
    Schema.RecordValue decode(Delivery delivery) throws IOException {
        try (JsonParser json = JSON.createParser(delivery.getPayload().toByteArray())) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                throw new IOException("it is not a JSON object");
            }
            return record(json, schema, delivery);
        }
    }

    private Schema.RecordValue record(JsonParser json, @Nullable Type type, Delivery delivery) throws IOException {
        Schema.RecordValue.Builder record = Schema.RecordValue.newBuilder();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            Type member = RecordTypes.member(type, name);
            if (member == null && type instanceof Type.Row) {
                onUnknownField.accept(name);
            }
            json.nextToken();
            record.putFields(name, value(json, member, delivery));
        }
        return record.build();
    }

    private Schema.Value value(JsonParser json, @Nullable Type type, Delivery delivery) throws IOException {
        Schema.Value.Builder value = Schema.Value.newBuilder();
        JsonToken token = json.currentToken();
        if (token == JsonToken.VALUE_NULL) {
            return value.build();
        }
        if (type == Type.Scalar.JSON) {
            StringWriter copy = new StringWriter();
            try (JsonGenerator out = JSON.createGenerator(copy)) {
                out.copyCurrentStructureExact(json);
            }
            value.setStringValue(copy.toString());
        } else if (token == JsonToken.START_OBJECT) {
            value.setRecordValue(record(json, type, delivery));
        } else if (token == JsonToken.START_ARRAY) {
            Schema.ListValue.Builder list = value.getListValueBuilder();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                list.addValues(value(json, RecordTypes.element(type), delivery));
            }
        } else if (type == null || !setTyped(value, json, type, delivery)) {
            setUntyped(value, json);
        }
        return value.build();
    }

    private static void setUntyped(Schema.Value.Builder value, JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        if (token.isBoolean()) {
            value.setBoolValue(json.getBooleanValue());
        } else if (token == JsonToken.VALUE_NUMBER_FLOAT) {
            value.setDoubleValue(json.getDoubleValue());
        } else if (token == JsonToken.VALUE_NUMBER_INT && json.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
            value.setInt64Value(json.getLongValue());
        } else {
            value.setStringValue(json.getText());
        }
    }

    /** Returns false if the value does not convert. */
    private boolean setTyped(Schema.Value.Builder value, JsonParser json, Type type, Delivery delivery)
            throws IOException {
        String written = json.getText();
        if (type == Type.Scalar.STRING) {
            value.setStringValue(written);
            return true;
        }
        if (!(type instanceof Type.Scalar || type instanceof Type.Decimal)) {
            return false;
        }
        JsonToken token = json.currentToken();
        Scalars reader = scalars.computeIfAbsent(type, Scalars::of);
        Vector read = reader.vector();
        read.truncate(0);
        try {
            reader.converter()
                    .append(
                            token.isBoolean()
                                    ? JsonKind.BOOLEAN
                                    : token.isNumeric() ? JsonKind.NUMBER : JsonKind.STRING,
                            text.set(written),
                            read);
        } catch (MismatchException e) {
            return false;
        }
        if (type instanceof Type.Scalar scalar) {
            set(value, scalar, read, written);
            return true;
        }
        String precision = delivery.getHeadersOrDefault(RecordEncoder.precisionHeader(json.getParsingContext()), "");
        boolean asPublished = token.isNumeric()
                && written.length() <= LONGEST_EXACT_DECIMAL
                && PRECISION.matcher(precision).matches();
        BigDecimal number =
                asPublished ? json.getDecimalValue() : (BigDecimal) requireNonNull(VectorValues.get(type, read, 0));
        value.getDecimalValueBuilder()
                .setValue(ByteString.copyFrom(number.unscaledValue().toByteArray()))
                .setScale(number.scale())
                .setPrecision(asPublished ? Integer.parseInt(precision) : ((Type.Decimal) type).precision());
        return true;
    }

    private static void set(Schema.Value.Builder value, Type.Scalar type, Vector read, String written) {
        long whole = read instanceof LongVector longs ? longs.get(0) : 0;
        switch (type) {
            case BOOLEAN -> value.setBoolValue(whole != 0);
            case INT -> value.setInt32Value((int) whole);
            case LONG -> value.setInt64Value(whole);
            case FLOAT -> value.setFloatValue((float) ((DoubleVector) read).get(0));
            case DOUBLE -> value.setDoubleValue(((DoubleVector) read).get(0));
            case DATE -> value.getDateValueBuilder().setDaysSinceEpoch((int) whole);
            case TIME -> value.getTimeValueBuilder().setTimeMicros(whole);
            case TIMESTAMP ->
                value.getTimestampValueBuilder()
                        .setTimestampMicros(whole)
                        .setIsUtc(!LOCAL_TIMESTAMP.matcher(written).matches());
            case STRING, JSON -> value.setStringValue(written);
            case BYTES -> {
                BytesVector bytes = (BytesVector) read;
                value.setBytesValue(ByteString.copyFrom(bytes.bytes(), bytes.start(0), bytes.length(0)));
            }
        }
    }

    private record Scalars(ScalarConverter converter, Vector vector) {
        static Scalars of(Type type) {
            return new Scalars(
                    new ScalarConverter(new Field(0, "value", type, false), Conversion.PLAIN), Vector.of(type));
        }
    }
}
