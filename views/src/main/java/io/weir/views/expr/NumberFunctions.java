package io.weir.views.expr;

import static io.weir.views.expr.ExprType.DECIMAL;
import static io.weir.views.expr.ExprType.DOUBLE;
import static io.weir.views.expr.ExprType.INT;

import io.weir.views.json.MismatchException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Arithmetic. Integers never wrap round, and decimals are exact except in a division that does not end. */
final class NumberFunctions {
    /** Twice the widest decimal, so that a column's own rounding is the only one that shows. */
    private static final MathContext DIVISION = new MathContext(76, RoundingMode.HALF_EVEN);

    private static final int MAX_PLACES = 38;

    private NumberFunctions() {}

    static void addTo(Functions all) {
        all.add("_+_", INT, a -> Math.addExact(a.whole(0), a.whole(1)), INT, INT);
        all.add("_-_", INT, a -> Math.subtractExact(a.whole(0), a.whole(1)), INT, INT);
        all.add("_*_", INT, a -> Math.multiplyExact(a.whole(0), a.whole(1)), INT, INT);
        all.add(
                "_/_",
                INT,
                a -> a.whole(1) == -1 ? Math.negateExact(a.whole(0)) : a.whole(0) / divisor(a.whole(1)),
                INT,
                INT);
        all.add("_%_", INT, a -> a.whole(0) % divisor(a.whole(1)), INT, INT);
        all.add("-_", INT, a -> Math.negateExact(a.whole(0)), INT);
        all.add("abs", INT, a -> Math.absExact(a.whole(0)), INT);

        all.add("_+_", DECIMAL, a -> a.decimal(0).add(a.decimal(1)), DECIMAL, DECIMAL);
        all.add("_-_", DECIMAL, a -> a.decimal(0).subtract(a.decimal(1)), DECIMAL, DECIMAL);
        all.add("_*_", DECIMAL, a -> a.decimal(0).multiply(a.decimal(1)), DECIMAL, DECIMAL);
        all.add("_/_", DECIMAL, a -> a.decimal(0).divide(divisor(a.decimal(1)), DIVISION), DECIMAL, DECIMAL);
        all.add("_%_", DECIMAL, a -> a.decimal(0).remainder(divisor(a.decimal(1))), DECIMAL, DECIMAL);
        all.add("-_", DECIMAL, a -> a.decimal(0).negate(), DECIMAL);
        all.add("abs", DECIMAL, a -> a.decimal(0).abs(), DECIMAL);

        all.add("_+_", DOUBLE, a -> a.real(0) + a.real(1), DOUBLE, DOUBLE);
        all.add("_-_", DOUBLE, a -> a.real(0) - a.real(1), DOUBLE, DOUBLE);
        all.add("_*_", DOUBLE, a -> a.real(0) * a.real(1), DOUBLE, DOUBLE);
        all.add("_/_", DOUBLE, a -> a.real(0) / a.real(1), DOUBLE, DOUBLE);
        all.add("-_", DOUBLE, a -> -a.real(0), DOUBLE);
        all.add("abs", DOUBLE, a -> Math.abs(a.real(0)), DOUBLE);

        addRounding(all, "round", RoundingMode.HALF_UP);
        addRounding(all, "floor", RoundingMode.FLOOR);
        addRounding(all, "ceil", RoundingMode.CEILING);
    }

    private static void addRounding(Functions all, String name, RoundingMode mode) {
        all.add(name, DECIMAL, a -> a.decimal(0).setScale(0, mode), DECIMAL);
        all.add(name, DECIMAL, a -> a.decimal(0).setScale(places(a), mode), DECIMAL, INT);
        all.add(name, DOUBLE, a -> round(a.real(0), 0, mode), DOUBLE);
        all.add(name, DOUBLE, a -> round(a.real(0), places(a), mode), DOUBLE, INT);
    }

    private static int places(Arguments arguments) {
        if (Math.absExact(arguments.whole(1)) > MAX_PLACES) {
            throw new MismatchException("cannot round to " + arguments.whole(1) + " places; the most is " + MAX_PLACES);
        }
        return (int) arguments.whole(1);
    }

    private static double round(double value, int places, RoundingMode mode) {
        return Double.isFinite(value)
                ? BigDecimal.valueOf(value).setScale(places, mode).doubleValue()
                : value;
    }

    private static <T extends Number> T divisor(T value) {
        if (value instanceof BigDecimal decimal ? decimal.signum() == 0 : value.longValue() == 0) {
            throw new MismatchException("division by zero");
        }
        return value;
    }
}
