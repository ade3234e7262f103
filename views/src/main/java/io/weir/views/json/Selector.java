package io.weir.views.json;

/** A path bound to what a JSON index records. One thread uses it. */
public final class Selector {
    private static final int INDEX = 0;
    private static final int WILDCARD = -1;

    /** For each step the id of its name, or one of the constants. */
    private final int[] steps;

    private final long[] indexes;
    private final Tokens[] children;
    private final Tokens matches = new Tokens();
    private final JsonProjection target;
    private final int slot;

    public Selector(JsonPath path, JsonProjection start) {
        steps = new int[path.steps().size()];
        indexes = new long[steps.length];
        children = new Tokens[steps.length];
        JsonProjection projection = start;
        for (int step = 0; step < steps.length; step++) {
            if (path.steps().get(step) instanceof JsonPath.Name name) {
                steps[step] = projection.id(name.value());
                projection = projection.member(name.value());
                continue;
            }
            if (path.steps().get(step) instanceof JsonPath.Index index) {
                steps[step] = INDEX;
                indexes[step] = index.value();
            } else {
                steps[step] = WILDCARD;
                children[step] = new Tokens();
            }
            projection = projection.children();
        }
        target = projection;
        slot = projection.slot();
    }

    /** Where the path ends, for asking for the parts of what it finds. */
    public JsonProjection target() {
        return target;
    }

    /** The value at a path without wildcards, or {@link JsonIndex#MISSING}. */
    public int find(JsonIndex jsonIndex, int start) {
        return slot == JsonProjection.NO_SLOT ? follow(jsonIndex, start) : jsonIndex.inSlot(slot);
    }

    private int follow(JsonIndex jsonIndex, int start) {
        int token = start;
        for (int step = 0; step < steps.length; step++) {
            token = child(jsonIndex, token, step);
        }
        return token;
    }

    /** Every match, in the payload's order. The list lasts until the next call. */
    public Tokens findAll(JsonIndex jsonIndex, int start) {
        matches.clear();
        collect(jsonIndex, start, 0);
        return matches;
    }

    private void collect(JsonIndex jsonIndex, int token, int step) {
        if (token == JsonIndex.MISSING) {
            return;
        }
        if (step == steps.length) {
            matches.add(token);
        } else if (steps[step] == WILDCARD) {
            jsonIndex.children(token, children[step]);
            for (int index = 0; index < children[step].size(); index++) {
                collect(jsonIndex, children[step].get(index), step + 1);
            }
        } else {
            collect(jsonIndex, child(jsonIndex, token, step), step + 1);
        }
    }

    private int child(JsonIndex jsonIndex, int token, int step) {
        return steps[step] == INDEX ? jsonIndex.element(token, indexes[step]) : jsonIndex.member(token, steps[step]);
    }
}
