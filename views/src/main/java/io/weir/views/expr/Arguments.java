package io.weir.views.expr;

import java.math.BigDecimal;

/** The values that a function is called with. None is NULL. */
record Arguments(Scope scope, Object[] values) {
    <T> T get(int index, Class<T> type) {
        return type.cast(values[index]);
    }

    String text(int index) {
        return (String) values[index];
    }

    long whole(int index) {
        return (Long) values[index];
    }

    BigDecimal decimal(int index) {
        return (BigDecimal) values[index];
    }

    double real(int index) {
        return (Double) values[index];
    }
}
