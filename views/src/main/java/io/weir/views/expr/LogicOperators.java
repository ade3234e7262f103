package io.weir.views.expr;

import static io.weir.views.expr.ExprType.BOOL;

import io.weir.views.json.MismatchException;
import io.weir.views.vector.VectorValues;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Comparisons and conditions, with SQL's three truth values. */
final class LogicOperators {
    private LogicOperators() {}

    static Term condition(Term term, String what) {
        return term.as(BOOL)
                .orElseThrow(() -> new IllegalArgumentException(what + " needs a bool, and has " + term.type()));
    }

    static Term not(Term operand) {
        Term checked = condition(operand, "!");
        return Term.of(
                BOOL, List.of(checked), scope -> checked.evaluate(scope) instanceof Boolean value ? !value : null);
    }

    /** {@code ||} is decided by true, and {@code &&} by false. */
    static Term junction(boolean decisive, List<Term> operands) {
        List<Term> checked = operands.stream()
                .map(term -> condition(term, decisive ? "||" : "&&"))
                .toList();
        return new Term(
                BOOL,
                false,
                scope -> decide(
                        decisive, checked.size(), index -> checked.get(index).evaluate(scope)));
    }

    /** As in CEL, an operand that decides the result makes up for an error in another, on whichever side. */
    static @Nullable Boolean decide(boolean decisive, int count, IntFunction<@Nullable Object> operands) {
        Boolean result = !decisive;
        MismatchException failure = null;
        for (int index = 0; index < count; index++) {
            try {
                Object value = operands.apply(index);
                if (value == null) {
                    result = null;
                } else if ((Boolean) value == decisive) {
                    return decisive;
                }
            } catch (MismatchException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
        return result;
    }

    /** A NULL condition takes the second branch, as SQL's CASE does. */
    static Term choice(List<Term> operands) {
        Term test = condition(operands.get(0), "?");
        List<Term> branches = Term.unify(operands.subList(1, 3), "the branches of ?:");
        return new Term(
                branches.get(0).type(),
                false,
                scope -> branches.get(isTrue(test.evaluate(scope)) ? 0 : 1).evaluate(scope));
    }

    static boolean isTrue(@Nullable Object value) {
        return value instanceof Boolean truth && truth;
    }

    static Term isNull(Term operand) {
        return Term.of(BOOL, List.of(operand), scope -> operand.evaluate(scope) == null);
    }

    static Term equal(List<Term> operands, String operator) {
        if (operands.get(0).isNullLiteral() || operands.get(1).isNullLiteral()) {
            return isNull(operands.get(operands.get(0).isNullLiteral() ? 1 : 0));
        }
        return binary(Term.unify(operands, operator), LogicOperators::same);
    }

    static Term order(List<Term> operands, String operator, IntPredicate holds) {
        return binary(ordered(operands, operator), (a, b) -> !isNaN(a) && !isNaN(b) && holds.test(compare(a, b)));
    }

    /** The greatest or, with a sign of -1, the least; NULL if any is. */
    static Term extreme(List<Term> operands, String name, int sign) {
        List<Term> terms = ordered(operands, name);
        return Term.of(terms.get(0).type(), terms, scope -> {
            Object best = null;
            for (Term term : terms) {
                Object value = term.evaluate(scope);
                if (value == null) {
                    return null;
                }
                scope.spendOn(value);
                best = best == null || sign * compare(value, best) > 0 ? value : best;
            }
            return best;
        });
    }

    /** Of a list, the greatest item or, with a sign of -1, the least. As in SQL it passes over NULLs, and is NULL if nothing is left. */
    static Term extremeItem(Term list, String name, int sign) {
        if (list.type().sort() != ExprType.Sort.LIST || !list.type().itemType().isOrdered()) {
            throw new IllegalArgumentException(
                    name + " needs a list of values that have an order, and has " + list.type());
        }
        return fold(list, (best, item) -> sign * compare(item, best) > 0 ? item : best);
    }

    /** Combines the items of a list that are not NULL. */
    static Term fold(Term list, BinaryOperator<Object> combine) {
        return Term.of(list.type().itemType(), List.of(list), scope -> {
            if (!(list.evaluate(scope) instanceof List<?> items)) {
                return null;
            }
            scope.spendOn(items);
            return items.stream()
                    .filter(Objects::nonNull)
                    .map(Object.class::cast)
                    .reduce(combine)
                    .orElse(null);
        });
    }

    static Term in(Term needle, Term haystack) {
        if (haystack.type().sort() == ExprType.Sort.MAP) {
            Term key = Term.unify(List.of(needle, Term.literal(ExprType.STRING, "")), "in")
                    .get(0);
            return Term.of(BOOL, List.of(key, haystack), scope -> {
                Object name = key.evaluate(scope);
                return name != null && haystack.evaluate(scope) instanceof Map<?, ?> map ? map.containsKey(name) : null;
            });
        }
        if (haystack.type().sort() != ExprType.Sort.LIST) {
            throw new IllegalArgumentException("in needs a list or a map on its right, and has " + haystack.type());
        }
        Term sought = Term.unify(List.of(needle, new Term(haystack.type().itemType(), false, scope -> null)), "in")
                .get(0);
        Term list = haystack.as(ExprType.listOf(sought.type())).orElseThrow();
        return Term.of(BOOL, List.of(sought, list), scope -> {
            Object value = sought.evaluate(scope);
            if (!(list.evaluate(scope) instanceof List<?> items)) {
                return null;
            }
            scope.spendOn(items);
            return decide(true, items.size(), index -> {
                Object item = items.get(index);
                return (value == null || item == null) ? null : same(value, item);
            });
        });
    }

    static Term coalesce(List<Term> operands) {
        List<Term> terms = Term.unify(operands, "coalesce");
        return Term.of(terms.get(0).type(), terms, scope -> {
            Object value = null;
            for (int index = 0; value == null && index < terms.size(); index++) {
                value = terms.get(index).evaluate(scope);
            }
            return value;
        });
    }

    static Term nullIf(List<Term> operands) {
        Term equal = equal(operands, "nullIf");
        Term value = operands.get(0);
        return Term.of(value.type(), operands, scope -> isTrue(equal.evaluate(scope)) ? null : value.evaluate(scope));
    }

    private static List<Term> ordered(List<Term> operands, String what) {
        List<Term> terms = Term.unify(operands, what);
        if (!terms.get(0).type().isOrdered()) {
            throw new IllegalArgumentException(
                    what + " cannot take " + terms.get(0).type());
        }
        return terms;
    }

    private static Term binary(List<Term> operands, BiFunction<Object, Object, Boolean> test) {
        Term left = operands.get(0);
        Term right = operands.get(1);
        return Term.of(BOOL, operands, scope -> {
            Object a = left.evaluate(scope);
            Object b = right.evaluate(scope);
            scope.spendOn(a);
            return (a == null || b == null) ? null : test.apply(a, b);
        });
    }

    private static boolean isNaN(Object value) {
        return value instanceof Double real && real.isNaN();
    }

    /** Inside a list, map or row, NULL equals NULL. */
    private static boolean same(@Nullable Object a, @Nullable Object b) {
        if (a instanceof List<?> left && b instanceof List<?> right) {
            return left.size() == right.size()
                    && IntStream.range(0, left.size()).allMatch(index -> same(left.get(index), right.get(index)));
        }
        if (a instanceof Map<?, ?> left && b instanceof Map<?, ?> right) {
            return left.keySet().equals(right.keySet())
                    && left.keySet().stream().allMatch(key -> same(left.get(key), right.get(key)));
        }
        return (a instanceof Number && b != null) ? !isNaN(a) && compare(a, b) == 0 : Objects.equals(a, b);
    }

    private static int compare(Object a, Object b) {
        if (a instanceof Long whole) {
            return whole.compareTo((Long) b);
        }
        if (a instanceof BigDecimal decimal) {
            return decimal.compareTo((BigDecimal) b);
        }
        if (a instanceof Double real) {
            // Adding zero makes -0.0 equal to 0.0.
            return Double.compare(real + 0.0, (Double) b + 0.0);
        }
        if (a instanceof Instant instant) {
            return instant.compareTo((Instant) b);
        }
        if (a instanceof LocalDate date) {
            return date.compareTo((LocalDate) b);
        }
        if (a instanceof LocalTime time) {
            return time.compareTo((LocalTime) b);
        }
        if (a instanceof Duration duration) {
            return duration.compareTo((Duration) b);
        }
        return a instanceof Boolean truth
                ? truth.compareTo((Boolean) b)
                : Arrays.compareUnsigned(VectorValues.bytes(a), VectorValues.bytes(b));
    }
}
