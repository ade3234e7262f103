package io.weir.lake.group;

/** What a {@link GroupStore} keeps. */
public interface StoredGroup {
    String name();
}
