package io.weir.server.auth;

/** What a token may do with a topic. */
public enum Right {
    PUBLISH,
    SUBSCRIBE,
    ADMIN
}
