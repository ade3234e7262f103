package io.weir.views.json;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a payload that someone will read. Every reader adds its own, and one {@link JsonIndex} then serves all. */
public final class JsonProjection {
    /** The slot of a place that a payload may have many of. */
    static final int NO_SLOT = 0;

    private final JsonProjection root;
    private final Map<String, Integer> ids;
    private final int slot;
    private final Map<String, JsonProjection> members = new LinkedHashMap<>();
    private @Nullable JsonProjection children;
    private int lastSlot;

    /** The whole payload, with nothing inside it wanted yet. */
    public JsonProjection() {
        root = this;
        ids = new HashMap<>();
        slot = ++lastSlot;
    }

    private JsonProjection(JsonProjection root, boolean single) {
        this.root = root;
        this.ids = root.ids;
        this.slot = single ? ++root.lastSlot : NO_SLOT;
    }

    /** Asks for a member of this object. */
    public JsonProjection member(String name) {
        id(name);
        return members.computeIfAbsent(name, unused -> new JsonProjection(root, slot != NO_SLOT));
    }

    /** Asks for every element of this array, or every member of this object. */
    public JsonProjection children() {
        if (children == null) {
            children = new JsonProjection(root, false);
        }
        return children;
    }

    /** What {@link JsonIndex#member} knows a name by. Ids start at 1. */
    public int id(String name) {
        return ids.computeIfAbsent(name, unused -> ids.size() + 1);
    }

    /** Each place that names alone lead to has a number, under which the index keeps its value. */
    int slot() {
        return slot;
    }

    int slotCount() {
        return root.lastSlot + 1;
    }

    int idCount() {
        return ids.size();
    }

    Map<String, JsonProjection> wantedMembers() {
        return members;
    }

    @Nullable
    JsonProjection wantedChildren() {
        return children;
    }
}
