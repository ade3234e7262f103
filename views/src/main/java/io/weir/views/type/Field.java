package io.weir.views.type;

/**
 * A column, or a part of one.
 *
 * @param id the Parquet and Iceberg field id: unique in its table, and the same for as long as the table lives
 */
public record Field(int id, String name, Type type, boolean required) {}
