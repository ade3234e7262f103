package io.weir.views.infer;

import com.fasterxml.jackson.databind.JsonNode;

/** The columns for the types in a schema of Kafka Connect's JSON converter, with those that Debezium adds. */
final class ConnectTypes {
    static final Reading JSON_TEXT = new Reading("json", "", true, "");

    private static final int MAX_PRECISION = 38;

    private ConnectTypes() {}

    static Reading of(JsonNode field) {
        String logical = field.path("name")
                .asText()
                .replaceFirst("^(io\\.debezium\\.(time|data)|org\\.apache\\.kafka\\.connect\\.data)\\.", "");
        return switch (logical) {
            case "Date" -> new Reading("date", "epoch_day");
            case "Time" -> new Reading("time", "epoch_ms");
            case "MicroTime" -> new Reading("time", "epoch_us");
            case "NanoTime" -> new Reading("time", "epoch_ns");
            case "Timestamp" -> new Reading("timestamp", "epoch_ms");
            case "MicroTimestamp" -> new Reading("timestamp", "epoch_us");
            case "NanoTimestamp" -> new Reading("timestamp", "epoch_ns");
            case "ZonedTimestamp", "IsoTimestamp" -> new Reading("timestamp", "");
            case "Json" -> JSON_TEXT;
            case "Decimal" -> decimal(field.path("parameters"));
            case "VariableScaleDecimal" ->
                new Reading(
                        "json",
                        "",
                        false,
                        "A numeric with no scale. To get its digits, set decimal.handling.mode=string");
            default -> plain(field);
        };
    }

    private static Reading decimal(JsonNode parameters) {
        int precision = parameters.path("connect.decimal.precision").asInt(MAX_PRECISION);
        int scale = parameters.path("scale").asInt();
        return scale < 0 || scale > Math.min(precision, MAX_PRECISION)
                ? new Reading(
                        "bytes",
                        "",
                        false,
                        "No decimal has its scale. To get its digits, set decimal.handling.mode=string")
                : new Reading(
                        "decimal(" + Math.min(precision, MAX_PRECISION) + "," + scale + ")",
                        "unscaled_base64",
                        false,
                        precision > MAX_PRECISION ? "A value of more than 38 digits is rejected" : "");
    }

    private static Reading plain(JsonNode field) {
        String type = field.path("type").asText();
        if (type.equals("array")) {
            Reading element = of(field.path("items"));
            return new Reading(
                    "list<" + (element.parsed ? "string" : element.type) + ">", element.format, false, element.doubt);
        }
        return new Reading(
                switch (type) {
                    case "int8", "int16", "int32" -> "int";
                    case "int64" -> "long";
                    case "boolean", "float", "double", "string", "bytes" -> type;
                    default -> "json";
                },
                "");
    }

    /**
     * How a column reads its values.
     *
     * @param parsed whether they are JSON in a string
     */
    record Reading(String type, String format, boolean parsed, String doubt) {
        Reading(String type, String format) {
            this(type, format, false, "");
        }
    }
}
