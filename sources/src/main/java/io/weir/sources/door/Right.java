package io.weir.sources.door;

/** What a token may do with a topic. */
public enum Right {
    PUBLISH,
    SUBSCRIBE,
    ADMIN
}
