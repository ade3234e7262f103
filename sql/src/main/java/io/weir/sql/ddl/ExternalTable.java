package io.weir.sql.ddl;

import io.weir.sql.table.LakeTable;
import io.weir.views.type.Field;
import io.weir.views.type.PartitionField;
import io.weir.views.type.Type;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table under one of its names.
 *
 * @param location its folder, with a scheme
 * @param empty whether the folder holds nothing yet
 */
record ExternalTable(LakeTable table, String name, String location, boolean empty) {
    private static final String LOCAL = "file://";

    boolean isLocal() {
        return location.startsWith(LOCAL);
    }

    /** The location, or for a local folder its plain path. */
    String path() {
        return isLocal() ? location.substring(LOCAL.length()) : location;
    }

    /** A column for each level of folders, as Hive wants them. A day is a date, and other units of time are text. */
    List<Field> folderColumns() {
        return table.partitioning().stream()
                .map(level -> new Field(0, table.folderKey(level), folderType(level), false))
                .toList();
    }

    /** The table's columns that are in no folder's name, and then the folders'. */
    List<Field> hiveColumns() {
        List<Field> folders = folderColumns();
        Set<String> names = folders.stream().map(Field::name).collect(Collectors.toSet());
        return Stream.concat(
                        table.columns().stream().filter(column -> !names.contains(column.name())), folders.stream())
                .toList();
    }

    private Type folderType(PartitionField level) {
        return switch (level.transform()) {
            case IDENTITY -> table.column(level.column()).type();
            case DAY -> Type.Scalar.DATE;
            case YEAR, MONTH, HOUR -> Type.Scalar.STRING;
        };
    }
}
