package io.weir.sql.query;

/** How an answer is printed. */
public enum Format {
    /** Aligned columns, for people. */
    TABLE,
    /** RFC 4180 with a header and line feeds. NULL is an empty field, and the empty string is {@code ""}. */
    CSV,
    /** An object on each line. */
    JSON
}
