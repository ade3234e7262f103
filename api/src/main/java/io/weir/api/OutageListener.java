package io.weir.api;

/** Hears of failures that the client is riding out. */
public interface OutageListener {
    OutageListener NONE = reason -> {};

    /** An outage began, or the server gave a new reason for it. */
    void retrying(String reason);

    default void recovered() {}
}
