package io.weir.views.expr;

import static java.util.Objects.requireNonNull;

import io.weir.views.convert.Conversion;
import io.weir.views.type.Field;
import io.weir.views.type.TypeText;
import io.weir.views.vector.Vector;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A checked {@code where} or {@code expr}. It reads a column only when it needs its value, and its work for one row is
 * bounded in proportion to the payload. A row that it cannot evaluate is a {@link Mismatch}. One thread uses it.
 */
public final class Expression {
    private final Term term;
    private final int slots;
    private final @Nullable ResultWriter result;

    private Expression(Term term, int slots, @Nullable ResultWriter result) {
        this.term = term;
        this.slots = slots;
        this.result = result;
    }

    /** Throws {@link IllegalArgumentException} or {@link Mismatch} with a message for the user. */
    public static Expression condition(String text, Inputs inputs) {
        TypeChecker checker = new TypeChecker(text, inputs);
        Term term = LogicOperators.condition(checker.root(), "a condition");
        return new Expression(term, checker.slots(), null);
    }

    /** Throws {@link IllegalArgumentException} or {@link Mismatch} with a message for the user. */
    public static Expression value(String text, Inputs inputs, Field column, Conversion conversion) {
        TypeChecker checker = new TypeChecker(text, inputs);
        Term term = checker.root();
        ExprType wanted = ExprType.of(column.type());
        if (!ResultWriter.fits(term.type(), wanted)) {
            throw new IllegalArgumentException(
                    "it gives " + term.type() + ", but the column is " + TypeText.of(column.type())
                            + (column.parts().isEmpty() && !wanted.equals(ExprType.JSON)
                                    ? "; " + wanted + "(...) converts"
                                    : ""));
        }
        return new Expression(term, checker.slots(), new ResultWriter(column, conversion));
    }

    /** Whether a condition is true, and neither false nor NULL. */
    public boolean holds(IntFunction<@Nullable Object> columns, int payloadBytes) {
        return LogicOperators.isTrue(term.evaluate(new Scope(columns, slots, payloadBytes)));
    }

    public void append(IntFunction<@Nullable Object> columns, int payloadBytes, Vector out) {
        Scope scope = new Scope(columns, slots, payloadBytes);
        Object value = term.evaluate(scope);
        // A small list can hold the same large value many times.
        scope.spendOn(value);
        requireNonNull(result).append(value, out);
    }
}
