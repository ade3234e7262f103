package io.weir.lake.manifest;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What a commit does to the table of a view with {@code unique}. The files that it adds are among the merged ones.
 *
 * @param offsets those whose rows have been compared with all others, and are now part of the table
 * @param superseded how many more rows of the view the table leaves out. It is negative if rows have come back
 * @param basis the latest commit that took rows out of the view's files, of those that the table takes into account
 * @param released paths of its own files that it no longer needs. They stay for a while, as replaced ones do
 */
public record UniqueChange(
        String view, int version, List<SegmentRange> offsets, long superseded, long basis, List<String> released) {
    public UniqueChange {
        Stream.of(view, offsets, released).forEach(Objects::requireNonNull);
    }
}
