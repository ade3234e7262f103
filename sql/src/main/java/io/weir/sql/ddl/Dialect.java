package io.weir.sql.ddl;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import java.util.stream.Collectors;

/** How one engine spells names, types and the statements that attach a table. */
interface Dialect {
    String name(String name);

    String type(Type type);

    String attach(ExternalTable external);

    /** Whether {@link #attach} makes a table though its folder holds nothing yet. */
    default boolean attachesEmpty() {
        return false;
    }

    default String createView(String name, String select) {
        return "CREATE OR REPLACE VIEW " + name + " AS\n" + select + ";\n";
    }

    /** What {@link #attach} calls a table's column. */
    default String column(String name) {
        return name(name);
    }

    default String plusSeconds(String timestamp, long seconds) {
        return timestamp + " + INTERVAL '" + seconds + "' SECOND";
    }

    /** What comes before all else. */
    default String preamble() {
        return "";
    }

    default String createDatabase(String database) {
        return "CREATE SCHEMA IF NOT EXISTS " + name(database) + ";\n";
    }

    default String name(ExternalTable external) {
        return name(external.table().database()) + "." + name(external.name());
    }

    /** Each field's name and type. */
    default String fields(List<Field> fields, String separator) {
        return fields.stream()
                .map(field -> name(field.name()) + " " + type(field.type()))
                .collect(Collectors.joining(separator));
    }

    /** Quotes as standard SQL does. */
    static String doubled(String text, String quote) {
        return quote + text.replace(quote, quote + quote) + quote;
    }

    /** Quotes for engines in which a backslash escapes. */
    static String escaped(String text, String quote) {
        return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote;
    }
}
