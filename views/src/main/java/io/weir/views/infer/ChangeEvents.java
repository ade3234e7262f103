package io.weir.views.infer;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonPath;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises a sample that is all Debezium's change events, and proposes the view that mirrors their table. */
final class ChangeEvents {
    private static final ObjectMapper JSON =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    private static final int MAX_COLUMNS = 2000;

    private final ObservedValues.Sample sample;
    private final Map<String, Column> columns = new LinkedHashMap<>();
    private final Set<String> tables = new TreeSet<>();
    private String envelope = "$";
    private boolean possible = true;
    private long events;

    ChangeEvents(int maxDepth) {
        this.sample = new ObservedValues.Sample(false, maxDepth);
    }

    void add(byte[] bytes, int start, int length) {
        try {
            possible = possible && add(JSON.readTree(bytes, start, length));
        } catch (IOException | NumberFormatException beyondJackson) {
            possible = false;
        }
    }

    private boolean add(JsonNode message) throws IOException {
        boolean embedded = message.has("schema") && message.has("payload");
        JsonNode event = embedded ? message.path("payload") : message;
        if (!event.has("before")
                || !event.has("after")
                || !event.path("op").isTextual()
                || !event.path("source").has("connector")) {
            return false;
        }
        events++;
        envelope = embedded ? "$.payload" : "$";
        if (tables.size() < 2) {
            tables.add(event.path("source").path("table").asText());
        }
        message.path("schema")
                .path("fields")
                .valueStream()
                .filter(part -> part.path("field").asText().equals("after"))
                .flatMap(after -> after.path("fields").valueStream())
                .forEach(field -> column(field.path("field").asText()).declared = ConnectTypes.of(field));
        for (Map.Entry<String, JsonNode> value : event.path("after").properties()) {
            byte[] json = JSON.writeValueAsBytes(value.getValue());
            JsonIndex index = sample.indexAt(0);
            index.read(json, 0, json.length);
            column(value.getKey()).add(index, value.getValue());
        }
        event.path("before").fieldNames().forEachRemaining(this::column);
        return columns.size() <= MAX_COLUMNS;
    }

    private Column column(String name) {
        return columns.computeIfAbsent(name, Column::new);
    }

    Optional<String> view() {
        if (!possible || columns.isEmpty()) {
            return Optional.empty();
        }
        Set<String> taken = new HashSet<>();
        Map<Column, String> names = new LinkedHashMap<>();
        columns.values().forEach(column -> names.put(column, Inference.unique(column.name, taken)));
        Column key = Stream.of("id", tables.iterator().next().replaceAll("s$", "") + "_id")
                .flatMap(likely -> columns.values().stream().filter(column -> column.name.equalsIgnoreCase(likely)))
                .findFirst()
                .orElse(columns.values().iterator().next());
        String op = Inference.unique("op", taken);
        StringBuilder parse = new StringBuilder();
        StringBuilder lines = new StringBuilder();
        names.forEach((column, name) -> {
            ConnectTypes.Reading reading = column.reading();
            if (reading.parsed()) {
                parse.append("  - {path: " + path("after", column) + "}\n");
            }
            if (column.equals(key)) {
                String after = Inference.unique("key_after", taken);
                String before = Inference.unique("key_before", taken);
                lines.append(line(after, reading, "path: " + path("after", column) + ", output: false"));
                lines.append(line(before, reading, "path: " + path("before", column) + ", output: false"));
                lines.append(line(
                        name,
                        new ConnectTypes.Reading(reading.type(), ""),
                        "expr: " + Inference.quoted(op + " == 'd' ? " + before + " : " + after)));
            } else {
                lines.append(line(name, reading, "path: " + path("after", column)));
            }
        });
        return Optional.of("# Proposed from " + events + " of Debezium's change events"
                + (tables.size() > 1 ? ", which are of several tables: give each its own topic" : "") + ".\n"
                + (envelope.equals("$")
                        ? "# They have no schema. A date is a number of days in them, and a time one of microseconds:\n# give such a column its type, and format: epoch_day or epoch_us.\n"
                        : "")
                + (parse.isEmpty() ? "" : "parse:\n" + parse) + "columns:\n"
                + "  - {name: " + op + ", type: string, path: " + envelope + ".op, output: false}\n" + lines
                + "unique:\n  by: [" + Inference.quoted(requireNonNull(names.get(key)))
                + "]  # The events do not name the primary key, so check this. A delete has the key only in before.\n"
                + "  delete_when: " + op + " == 'd'\n");
    }

    private String path(String image, Column column) {
        return Inference.quoted(JsonPath.parse(envelope + "." + image)
                .then(new JsonPath.Name(column.name))
                .toString());
    }

    private static String line(String name, ConnectTypes.Reading reading, String source) {
        return "  - {name: " + Inference.quoted(name) + ", type: " + Inference.quoted(reading.type()) + ", " + source
                + (reading.format().isEmpty() ? "" : ", format: " + Inference.quoted(reading.format())) + "}"
                + (reading.doubt().isEmpty() ? "" : "  # " + reading.doubt()) + "\n";
    }

    private final class Column {
        final String name;
        final ObservedValues values = new ObservedValues(0, sample);
        ConnectTypes.@Nullable Reading declared;
        private boolean base64 = true;
        private boolean padded;

        Column(String name) {
            this.name = name;
        }

        void add(JsonIndex index, JsonNode value) {
            values.add(index, JsonIndex.ROOT);
            if (!value.isNull()) {
                base64 &= value.isTextual()
                        && value.asText().length() % 4 == 0
                        && value.asText().matches("[A-Za-z0-9+/]++={0,2}");
                padded |= value.asText().endsWith("=");
            }
        }

        /** With no schema, it goes by how Debezium writes each type. */
        ConnectTypes.Reading reading() {
            if (declared != null) {
                return declared;
            }
            if (values.embedded().isPresent() && values.encoding().isEmpty()) {
                return ConnectTypes.JSON_TEXT;
            }
            if (base64 && padded) {
                return new ConnectTypes.Reading(
                        "bytes",
                        "",
                        false,
                        "A numeric? Then type: \"decimal(P,S)\", format: unscaled_base64, with the table's precision and scale");
            }
            Optional<String> epoch = values.likelyEpoch()
                    .filter(unit -> !unit.equals("epoch_s")
                            && Inference.TIME_WORD.matcher(name).find());
            if (epoch.isPresent()) {
                return new ConnectTypes.Reading("timestamp", epoch.get(), false, "Going by its name and its values");
            }
            boolean day = values.type() == Type.Scalar.LONG && name.matches("(?i).*(date|day|_on)");
            return new ConnectTypes.Reading(
                    TypeText.of(values.type()),
                    "",
                    false,
                    day
                            ? "A date? Then type: date, format: epoch_day"
                            : values.likelyEpoch()
                                    .map(unit -> "A time? Then type: timestamp, format: " + unit)
                                    .orElse(""));
        }
    }
}
