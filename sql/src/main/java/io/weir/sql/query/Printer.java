package io.weir.sql.query;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.views.text.CsvStyle;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.stream.Collectors;

/** Prints the rows of one answer. */
interface Printer {
    /** With {@code live}, no row is held back to wait for others. */
    static Printer of(Format format, CsvStyle style, List<String> names, Writer out, boolean live) throws IOException {
        return switch (format) {
            case TABLE -> new TablePrinter(names, out, live);
            case CSV -> {
                out.write(names.stream().map(style::field).collect(Collectors.joining(",", "", "\n")));
                yield values -> out.write(values.stream()
                        .map(value -> csvField(value, style))
                        .collect(Collectors.joining(",", "", "\n")));
            }
            case JSON ->
                values -> {
                    ObjectNode object = JsonNodeFactory.instance.objectNode();
                    for (int index = 0; index < names.size(); index++) {
                        object.set(names.get(index), values.get(index));
                    }
                    out.write(JsonValues.json(object) + "\n");
                };
        };
    }

    void print(List<JsonNode> values) throws IOException;

    default void finish() throws IOException {}

    private static String csvField(JsonNode value, CsvStyle style) {
        boolean number = value.isNumber() && Double.isFinite(value.doubleValue());
        return value.isNull() ? "" : number ? JsonValues.text(value) : style.field(JsonValues.text(value));
    }
}
