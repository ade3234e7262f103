package io.weir.views.json;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a payload that someone will read. Every reader adds its own, and one {@link Tape} then serves all. */
public final class Wanted {
    private final Map<String, Integer> ids;
    private final Map<String, Wanted> members = new LinkedHashMap<>();
    private @Nullable Wanted children;

    /** The whole payload, with nothing inside it wanted yet. */
    public Wanted() {
        this(new HashMap<>());
    }

    private Wanted(Map<String, Integer> ids) {
        this.ids = ids;
    }

    /** Asks for a member of this object. */
    public Wanted member(String name) {
        id(name);
        return members.computeIfAbsent(name, unused -> new Wanted(ids));
    }

    /** Asks for every element of this array, or every member of this object. */
    public Wanted children() {
        if (children == null) {
            children = new Wanted(ids);
        }
        return children;
    }

    /** What {@link Tape#member} knows a name by. Ids start at 1. */
    public int id(String name) {
        return ids.computeIfAbsent(name, unused -> ids.size() + 1);
    }

    int idCount() {
        return ids.size();
    }

    Map<String, Wanted> wantedMembers() {
        return members;
    }

    @Nullable
    Wanted wantedChildren() {
        return children;
    }
}
