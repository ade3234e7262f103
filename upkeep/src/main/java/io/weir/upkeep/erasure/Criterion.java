package io.weir.upkeep.erasure;

import io.weir.lake.owner.RefusedException;
import java.util.List;

/** Which messages are to be erased. It is never stored, logged or quoted in an error, so it is no record, whose text would show its values. */
public final class Criterion {
    public static final int MAX_VALUES = 100_000;

    final Kind kind;
    /** The path, or the view and column; empty for keys. */
    final String target;

    final List<byte[]> values;

    public Criterion(Kind kind, String target, List<byte[]> values) throws RefusedException {
        if (values.isEmpty() || values.size() > MAX_VALUES) {
            throw invalid("an erasure takes 1 to " + MAX_VALUES + " values");
        }
        this.kind = kind;
        this.target = target;
        this.values = values;
    }

    static RefusedException invalid(String problem) {
        return new RefusedException(RefusedException.Reason.INVALID, problem);
    }

    /** Where in a message the values are looked for. */
    public enum Kind {
        KEY,
        PATH,
        COLUMN
    }
}
