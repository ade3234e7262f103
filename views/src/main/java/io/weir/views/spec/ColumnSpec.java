package io.weir.views.spec;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.weir.views.json.JsonPath;
import io.weir.views.type.Field;
import io.weir.views.type.TypeText;
import java.math.RoundingMode;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One column of a view. It has exactly one of {@code path}, {@code header}, {@code key}, {@code timestamp} and {@code expr}.
 *
 * @param ids the field ids of the column and then of its parts, depth first; empty until they are given out
 * @param fallback JSON text that stands in for a missing value
 */
public record ColumnSpec(
        String name,
        String type,
        List<Integer> ids,
        @Nullable String path,
        @Nullable String header,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean key,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean timestamp,
        @Nullable String expr,
        @Nullable List<String> format,
        @Nullable String zone,
        @Nullable Integer yearFrom,
        @Nullable RoundingMode round,
        @JsonProperty("default") @Nullable String fallback,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean setNull,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean helper) {

    /** The column that reads the member with a field's name. */
    public static ColumnSpec of(Field field) {
        String path = JsonPath.of(field.name()).toString();
        return new ColumnSpec(
                field.name(),
                TypeText.of(field),
                List.of(),
                path,
                null,
                false,
                false,
                null,
                null,
                null,
                null,
                null,
                null,
                false,
                false);
    }

    /** The column that holds the outcome of a condition. */
    public static ColumnSpec condition(String name, String expr) {
        return new ColumnSpec(
                name, "boolean", List.of(), null, null, false, false, expr, null, null, null, null, null, false, false);
    }

    /** The same, but a message that has no value for it is rejected. */
    public ColumnSpec notNull() {
        return new ColumnSpec(
                name,
                TypeText.of(field().type()) + " not null",
                ids,
                path,
                header,
                key,
                timestamp,
                expr,
                format,
                zone,
                yearFrom,
                round,
                fallback,
                setNull,
                helper);
    }

    public Field field() {
        Field field = TypeText.parse(name, type);
        Iterator<Integer> next = ids.iterator();
        return ids.isEmpty() ? field : field.map(part -> part.withId(next.next()));
    }

    public List<String> formats() {
        return Objects.requireNonNullElse(format, List.of());
    }

    ColumnSpec with(Field field) {
        List<Integer> newIds = field.flatten().stream().map(Field::id).toList();
        return new ColumnSpec(
                name,
                TypeText.of(field),
                newIds,
                path,
                header,
                key,
                timestamp,
                expr,
                format,
                zone,
                yearFrom,
                round,
                fallback,
                setNull,
                helper);
    }

    /** By their keys in YAML, the settings besides the type that decide the column's values. */
    Map<String, Optional<Object>> meaning() {
        Map<String, Optional<Object>> meaning = new LinkedHashMap<>();
        meaning.put("path", Optional.ofNullable(path));
        meaning.put("header", Optional.ofNullable(header));
        meaning.put("key", Optional.of(key));
        meaning.put("timestamp", Optional.of(timestamp));
        meaning.put("expr", Optional.ofNullable(expr));
        meaning.put("format", Optional.ofNullable(format));
        meaning.put("zone", Optional.ofNullable(zone));
        meaning.put("year_from", Optional.ofNullable(yearFrom));
        meaning.put("round", Optional.ofNullable(round));
        meaning.put("default", Optional.ofNullable(fallback));
        meaning.put("output", Optional.of(!helper));
        return meaning;
    }
}
