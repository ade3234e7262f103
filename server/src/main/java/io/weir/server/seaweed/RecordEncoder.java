package io.weir.server.seaweed;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.google.protobuf.ByteString;
import io.weir.api.seaweed.Schema;
import io.weir.api.v1.Message;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns records into messages with JSON payloads, which {@link RecordDecoder} turns back. */
final class RecordEncoder {
    private static final JsonFactory JSON = new JsonFactory();
    private static final int MAX_DECIMAL_BYTES = 32;

    private final Type.Row schema;

    RecordEncoder(Type.Row schema) {
        this.schema = schema;
    }

    /** A JSON number keeps a decimal's value and scale. This header, one for each decimal, keeps its precision. */
    static String precisionHeader(JsonStreamContext place) {
        return "seaweedmq-precision" + place.pathAsPointer();
    }

    /** Throws {@link IllegalArgumentException}, naming the field, for a value of the wrong kind or out of range. */
    Message encode(ByteString key, Schema.RecordValue record) {
        Message.Builder message = Message.newBuilder();
        ByteString.Output payload = ByteString.newOutput(256);
        try (JsonGenerator json = JSON.createGenerator(payload)) {
            writeRecord(record, schema, json, message);
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        if (!key.isEmpty()) {
            message.setKey(key);
        }
        return message.setPayload(payload.toByteString()).build();
    }

    private static void writeRecord(
            Schema.RecordValue record, @Nullable Type type, JsonGenerator json, Message.Builder message)
            throws IOException {
        json.writeStartObject();
        // Sorted, since a map has no order on the wire, and equal records should give equal payloads.
        for (Map.Entry<String, Schema.Value> field : new TreeMap<>(record.getFieldsMap()).entrySet()) {
            json.writeFieldName(field.getKey());
            try {
                write(field.getValue(), RecordTypes.member(type, field.getKey()), json, message);
            } catch (DateTimeException | ArithmeticException e) {
                throw new IllegalArgumentException(field.getKey() + ": is not a time of day");
            } catch (IllegalArgumentException e) {
                String problem = String.valueOf(e.getMessage());
                throw new IllegalArgumentException(field.getKey() + (problem.startsWith(":") ? "" : ".") + problem);
            }
        }
        json.writeEndObject();
    }

    private static void write(Schema.Value value, @Nullable Type type, JsonGenerator json, Message.Builder message)
            throws IOException {
        if (type != null && type != Type.Scalar.JSON && !fits(value.getKindCase(), type)) {
            throw new IllegalArgumentException(": expected " + TypeText.of(type) + ", found "
                    + value.getKindCase().name().toLowerCase(Locale.ROOT));
        }
        switch (value.getKindCase()) {
            case KIND_NOT_SET -> json.writeNull();
            case BOOL_VALUE -> json.writeBoolean(value.getBoolValue());
            case INT32_VALUE -> json.writeNumber(value.getInt32Value());
            case INT64_VALUE -> json.writeNumber(value.getInt64Value());
            case FLOAT_VALUE -> json.writeNumber(value.getFloatValue());
            case DOUBLE_VALUE -> json.writeNumber(value.getDoubleValue());
            case STRING_VALUE -> json.writeString(value.getStringValue());
            case BYTES_VALUE -> json.writeBinary(value.getBytesValue().toByteArray());
            case DATE_VALUE ->
                json.writeString(LocalDate.ofEpochDay(value.getDateValue().getDaysSinceEpoch())
                        .toString());
            case TIME_VALUE ->
                json.writeString(DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(
                        Math.multiplyExact(value.getTimeValue().getTimeMicros(), 1000))));
            case TIMESTAMP_VALUE -> json.writeString(text(value.getTimestampValue()));
            case DECIMAL_VALUE -> {
                json.writeNumber(number(value.getDecimalValue()));
                message.putHeaders(
                        precisionHeader(json.getOutputContext()),
                        Integer.toString(value.getDecimalValue().getPrecision()));
            }
            case RECORD_VALUE -> writeRecord(value.getRecordValue(), type, json, message);
            case LIST_VALUE -> {
                json.writeStartArray();
                for (Schema.Value element : value.getListValue().getValuesList()) {
                    write(element, RecordTypes.element(type), json, message);
                }
                json.writeEndArray();
            }
        }
    }

    /** JSON has too few kinds for the check on publish to tell, say, bytes from a string. It does check ranges. */
    private static boolean fits(Schema.Value.KindCase kind, Type type) {
        return switch (kind) {
            case KIND_NOT_SET -> true;
            case BOOL_VALUE -> type == Type.Scalar.BOOLEAN;
            case INT32_VALUE, INT64_VALUE -> type == Type.Scalar.INT || type == Type.Scalar.LONG;
            case FLOAT_VALUE -> type == Type.Scalar.FLOAT || type == Type.Scalar.DOUBLE;
            case DOUBLE_VALUE -> type == Type.Scalar.DOUBLE;
            case STRING_VALUE -> type == Type.Scalar.STRING;
            case BYTES_VALUE -> type == Type.Scalar.BYTES;
            case DATE_VALUE -> type == Type.Scalar.DATE;
            case TIME_VALUE -> type == Type.Scalar.TIME;
            case TIMESTAMP_VALUE -> type == Type.Scalar.TIMESTAMP;
            case DECIMAL_VALUE -> type instanceof Type.Decimal;
            case RECORD_VALUE -> type instanceof Type.Row || type instanceof Type.MapOf;
            case LIST_VALUE -> type instanceof Type.ListOf;
        };
    }

    private static String text(Schema.TimestampValue timestamp) {
        String utc = Instant.EPOCH
                .plus(timestamp.getTimestampMicros(), ChronoUnit.MICROS)
                .toString();
        return timestamp.getIsUtc() ? utc : utc.substring(0, utc.length() - "Z".length());
    }

    private static BigDecimal number(Schema.DecimalValue decimal) {
        ByteString bytes = decimal.getValue();
        if (bytes.size() > MAX_DECIMAL_BYTES) {
            throw new IllegalArgumentException(": a decimal of " + bytes.size() + " bytes is out of range");
        }
        return new BigDecimal(
                bytes.isEmpty() ? BigInteger.ZERO : new BigInteger(bytes.toByteArray()), decimal.getScale());
    }
}
