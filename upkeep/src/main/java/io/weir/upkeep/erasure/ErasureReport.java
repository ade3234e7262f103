package io.weir.upkeep.erasure;

import java.util.List;
import java.util.Map;

/**
 * What an erasure has to do. It quotes no value.
 *
 * @param rows by table, those in its live files
 * @param files with {@code bytes}, the committed ones that hold a match
 * @param setAside files that a repair has set aside, which are deleted unread
 * @param unmatched the places of the values that no message has
 * @param outOfReach each continues "it cannot reach"
 */
public record ErasureReport(
        long messages,
        Map<String, Long> rows,
        long files,
        long bytes,
        long setAside,
        List<Integer> unmatched,
        List<String> outOfReach) {}
