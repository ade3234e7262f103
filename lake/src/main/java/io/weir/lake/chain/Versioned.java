package io.weir.lake.chain;

/** A record that is stored in an earlier format than its latest for as long as a reader of that one would read it rightly. */
public interface Versioned {
    int formatNeeded();
}
