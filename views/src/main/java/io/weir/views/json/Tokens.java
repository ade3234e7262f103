package io.weir.views.json;

import java.util.Arrays;

/** A reusable list of a JSON index's tokens. */
public final class Tokens {
    private static final int KEPT = 1 << 12;

    private int[] tokens = new int[8];
    private int size;

    public int size() {
        return size;
    }

    public int get(int index) {
        return tokens[index];
    }

    void add(int token) {
        if (size == tokens.length) {
            tokens = Arrays.copyOf(tokens, size * 2);
        }
        tokens[size++] = token;
    }

    void clear() {
        size = 0;
        if (tokens.length > KEPT) {
            tokens = new int[KEPT];
        }
    }
}
