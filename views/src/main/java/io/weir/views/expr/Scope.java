package io.weir.views.expr;

import io.weir.views.json.MismatchException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What one evaluation has: the row's values, the variables of macros, and a budget of work. */
final class Scope {
    /** About the work of passing over one character, in which the budget is counted. */
    static final int STEP = 1;

    /** An item of a list, or a turn of a macro. */
    static final int ITEM = 8;

    private static final long BASE_BUDGET = 10_000_000;
    private static final int BUDGET_PER_PAYLOAD_BYTE = 16;

    private final IntFunction<@Nullable Object> columns;
    private final @Nullable Object[] slots;
    private long budget;

    Scope(IntFunction<@Nullable Object> columns, int slotCount, int payloadBytes) {
        this.columns = columns;
        this.slots = new Object[slotCount];
        this.budget = BASE_BUDGET + (long) BUDGET_PER_PAYLOAD_BYTE * payloadBytes;
    }

    /** For working out constants when the view loads. */
    static Scope empty() {
        return new Scope(column -> null, 0, 0);
    }

    @Nullable
    Object column(int slot, int column) {
        if (slots[slot] == null) {
            try {
                slots[slot] = columns.apply(column);
            } catch (MismatchException e) {
                // Kept, or a macro that goes on after errors would convert the column again at each turn.
                slots[slot] = e;
            }
        }
        if (slots[slot] instanceof MismatchException failure) {
            throw failure;
        }
        return slots[slot];
    }

    @Nullable
    Object variable(int slot) {
        return slots[slot];
    }

    void bind(int slot, @Nullable Object value) {
        slots[slot] = value;
    }

    void spend(long steps) {
        budget -= steps;
        if (budget < 0) {
            throw new MismatchException("the expression takes too much work for this message");
        }
    }

    /** Pays for one pass over a value. */
    void spendOn(@Nullable Object value) {
        if (value instanceof String text) {
            spend(STEP + (long) text.length());
        } else if (value instanceof ByteBuffer bytes) {
            spend(STEP + (long) bytes.capacity());
        } else if (value instanceof List<?> list) {
            spend((long) ITEM * list.size());
            list.forEach(this::spendOn);
        } else if (value instanceof Map<?, ?> map) {
            spend((long) ITEM * map.size());
            map.values().forEach(this::spendOn);
        } else {
            spend(STEP);
        }
    }
}
