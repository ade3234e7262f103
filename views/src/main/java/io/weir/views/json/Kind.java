package io.weir.views.json;

/** The kinds of JSON value. */
public enum Kind {
    NULL,
    BOOLEAN,
    NUMBER,
    STRING,
    ARRAY,
    OBJECT
}
