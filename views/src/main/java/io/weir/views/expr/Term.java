package io.weir.views.expr;

import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import java.time.DateTimeException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A checked part of an expression.
 *
 * @param constant whether its value is the same for every row
 */
record Term(ExprType type, boolean constant, Evaluation evaluation) {
    static Term literal(ExprType type, @Nullable Object value) {
        return new Term(type, true, scope -> value);
    }

    /** Works it out now if its operands are constants, so that a mistake in them is found when the view loads. */
    static Term of(ExprType type, List<Term> operands, Evaluation evaluation) {
        Term term = new Term(type, false, evaluation);
        return operands.stream().allMatch(Term::constant) ? literal(type, term.evaluate(Scope.empty())) : term;
    }

    @Nullable
    Object evaluate(Scope scope) {
        try {
            return evaluation.evaluate(scope);
        } catch (ArithmeticException | DateTimeException e) {
            throw new MismatchException("a number or a time in the expression is out of range");
        }
    }

    boolean isNullLiteral() {
        return constant && type.equals(ExprType.NULL);
    }

    /** As a value of another type, if it widens to that, or is a string that stands for one. */
    Optional<Term> as(ExprType wanted) {
        if (type.equals(wanted) || type.equals(ExprType.NULL)) {
            return Optional.of(new Term(wanted, constant, evaluation));
        }
        if (type.commonWith(wanted).equals(Optional.of(wanted))) {
            return Optional.of(mapped(wanted, wanted::widen));
        }
        if (!type.equals(ExprType.STRING) || !(constant || wanted.equals(ExprType.ZONE))) {
            return Optional.empty();
        }
        return switch (wanted.sort()) {
            case DATE, TIME, TIMESTAMP ->
                Optional.of(mapped(
                        wanted,
                        text -> Casts.parse(Type.Scalar.valueOf(wanted.sort().name()), (String) text)));
            case PATTERN -> Optional.of(mapped(wanted, text -> TextFunctions.pattern((String) text)));
            case ZONE -> Optional.of(mapped(wanted, text -> TimeFunctions.zone((String) text)));
            default -> Optional.empty();
        };
    }

    /** Gives terms one type, or throws {@link IllegalArgumentException} that names the mix. */
    static List<Term> unify(List<Term> terms, String what) {
        ExprType common = ExprType.NULL;
        for (Term term : terms) {
            // A string literal may yet stand for a time.
            if (!(term.constant && term.type.equals(ExprType.STRING))) {
                common = common.commonWith(term.type).orElse(common);
            }
        }
        boolean anyText = terms.stream().anyMatch(term -> term.type.equals(ExprType.STRING));
        ExprType wanted = anyText && common.equals(ExprType.NULL) ? ExprType.STRING : common;
        return terms.stream()
                .map(term -> term.as(wanted)
                        .orElseThrow(() ->
                                new IllegalArgumentException(what + " cannot mix " + wanted + " and " + term.type)))
                .toList();
    }

    private Term mapped(ExprType newType, Function<Object, @Nullable Object> change) {
        return of(newType, List.of(this), scope -> {
            Object value = evaluate(scope);
            scope.spendOn(value);
            return value == null ? null : change.apply(value);
        });
    }

    /** Gives one of the objects that {@link Values} lists, or a Duration, or throws {@link MismatchException}. */
    interface Evaluation {
        @Nullable
        Object evaluate(Scope scope);
    }
}
