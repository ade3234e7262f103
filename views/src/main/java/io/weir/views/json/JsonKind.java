package io.weir.views.json;

/** The kinds of JSON value. */
public enum JsonKind {
    NULL,
    BOOLEAN,
    NUMBER,
    STRING,
    ARRAY,
    OBJECT
}
