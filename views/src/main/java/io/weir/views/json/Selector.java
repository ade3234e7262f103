package io.weir.views.json;

/** A path bound to what a tape records. One thread uses it. */
public final class Selector {
    private static final int INDEX = 0;
    private static final int WILDCARD = -1;

    /** For each step the id of its name, or one of the constants. */
    private final int[] steps;

    private final long[] indexes;
    private final Tokens[] children;
    private final Tokens matches = new Tokens();
    private final Wanted target;
    private final int slot;

    public Selector(JsonPath path, Wanted start) {
        steps = new int[path.steps().size()];
        indexes = new long[steps.length];
        children = new Tokens[steps.length];
        Wanted wanted = start;
        for (int step = 0; step < steps.length; step++) {
            if (path.steps().get(step) instanceof JsonPath.Name name) {
                steps[step] = wanted.id(name.value());
                wanted = wanted.member(name.value());
                continue;
            }
            if (path.steps().get(step) instanceof JsonPath.Index index) {
                steps[step] = INDEX;
                indexes[step] = index.value();
            } else {
                steps[step] = WILDCARD;
                children[step] = new Tokens();
            }
            wanted = wanted.children();
        }
        target = wanted;
        slot = wanted.slot();
    }

    /** Where the path ends, for asking for the parts of what it finds. */
    public Wanted target() {
        return target;
    }

    /** The value at a path without wildcards, or {@link Tape#MISSING}. */
    public int find(Tape tape, int start) {
        return slot == Wanted.NO_SLOT ? follow(tape, start) : tape.inSlot(slot);
    }

    private int follow(Tape tape, int start) {
        int token = start;
        for (int step = 0; step < steps.length; step++) {
            token = child(tape, token, step);
        }
        return token;
    }

    /** Every match, in the payload's order. The list lasts until the next call. */
    public Tokens findAll(Tape tape, int start) {
        matches.clear();
        collect(tape, start, 0);
        return matches;
    }

    private void collect(Tape tape, int token, int step) {
        if (token == Tape.MISSING) {
            return;
        }
        if (step == steps.length) {
            matches.add(token);
        } else if (steps[step] == WILDCARD) {
            tape.children(token, children[step]);
            for (int index = 0; index < children[step].size(); index++) {
                collect(tape, children[step].get(index), step + 1);
            }
        } else {
            collect(tape, child(tape, token, step), step + 1);
        }
    }

    private int child(Tape tape, int token, int step) {
        return steps[step] == INDEX ? tape.element(token, indexes[step]) : tape.member(token, steps[step]);
    }
}
