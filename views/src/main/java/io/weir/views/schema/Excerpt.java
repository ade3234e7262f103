package io.weir.views.schema;

import io.weir.views.json.JsonPath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The one member of a payload that a reader needs as JSON, or none. The others are only checked. */
public final class Excerpt {
    private final byte[] label;
    private final int maxDepth;

    private Excerpt(byte[] label, int maxDepth) {
        this.label = label;
        this.maxDepth = maxDepth;
    }

    /**
     * Nothing if the path needs the whole payload.
     *
     * @param maxDepth a payload that is deeper is given whole, for the reader to judge
     */
    public static Optional<Excerpt> of(@Nullable JsonPath path, int maxDepth) {
        if (path == null) {
            return Optional.of(new Excerpt(new byte[0], maxDepth));
        }
        return !path.steps().isEmpty() && path.steps().get(0) instanceof JsonPath.Name name
                ? Optional.of(new Excerpt(JsonOutput.label(name.value()), maxDepth))
                : Optional.empty();
    }

    byte[] label() {
        return label;
    }

    int maxDepth() {
        return maxDepth;
    }
}
