package io.weir.views.extract;

import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.Selector;
import io.weir.views.spec.Explode;
import io.weir.views.yaml.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Where a view's paths may start: level 0 is the payload, and each later one is an element of {@code explode}. */
final class PathRoots {
    private final List<JsonProjection> projections = new ArrayList<>();
    private final Map<String, Integer> levels = new LinkedHashMap<>();

    PathRoots(JsonProjection payload) {
        projections.add(payload);
        levels.put("$", 0);
    }

    /** Adds a level. Like {@link #bind}, it throws {@link IllegalArgumentException} for the user. */
    Bound explode(Explode.Level level) {
        JsonPath path = JsonPath.parse(level.path());
        if (path.relative() == (projections.size() == 1)) {
            throw new IllegalArgumentException(
                    path.relative()
                            ? "the path must start with $"
                            : "each path after the first must start with @, at an element of an earlier one");
        }
        if (!path.hasWildcard()) {
            throw new IllegalArgumentException("the path needs a wildcard; did you mean \"" + path + "[*]\"?");
        }
        Bound bound = bind(path);
        if (level.as() != null && levels.putIfAbsent("@" + level.as(), projections.size()) != null) {
            throw new IllegalArgumentException("two levels are named " + level.as());
        }
        levels.put("@", projections.size());
        projections.add(bound.selector().target());
        return bound;
    }

    Bound bind(JsonPath path) {
        Integer level = levels.get(path.root());
        if (level == null) {
            throw new IllegalArgumentException(
                    projections.size() == 1
                            ? "@ is the element of explode, and this view has no explode"
                            : "no level of explode is named " + path.root().substring(1)
                                    + Spelling.hint(path.root(), levels.keySet()));
        }
        return new Bound(new Selector(path, projections.get(level)), level);
    }

    /** A path, and the level at which it starts. */
    record Bound(Selector selector, int level) {}
}
