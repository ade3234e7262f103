package io.weir.sql.table;

import io.weir.lake.store.Store;
import java.net.URI;
import java.util.Objects;

/** Names the lake's objects as other engines want them: with a scheme, and without a URI's percent escapes. */
public final class AbsoluteLocations {
    private AbsoluteLocations() {}

    /** Such as {@code file:///data/my lake/topics} or {@code s3://bucket/prefix/topics}. */
    public static String of(Store store, String path) {
        URI root = store.uri();
        String folder = root.getPath().endsWith("/") ? root.getPath() : root.getPath() + "/";
        return root.getScheme() + "://" + Objects.requireNonNullElse(root.getAuthority(), "") + folder + path;
    }
}
