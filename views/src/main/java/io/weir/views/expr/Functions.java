package io.weir.views.expr;

import io.weir.views.yaml.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The functions and operators that give NULL if any argument is NULL. {@code x.f(y)} is {@code f(x, y)}. */
final class Functions {
    static final Functions ALL = new Functions();

    private final Map<String, List<Overload>> byName = new TreeMap<>();

    private Functions() {
        NumberFunctions.addTo(this);
        TextFunctions.addTo(this);
        Casts.addTo(this);
        TimeFunctions.addTo(this);
    }

    /** A call takes the first overload that its arguments widen to, so add the narrow ones first. */
    void add(String name, ExprType result, Function<Arguments, @Nullable Object> body, ExprType... parameters) {
        byName.computeIfAbsent(name, unused -> new ArrayList<>()).add(new Overload(List.of(parameters), result, body));
    }

    Term call(String name, List<Term> arguments) {
        List<Overload> overloads = byName.get(name);
        if (overloads == null) {
            List<String> names = new ArrayList<>(byName.keySet());
            names.addAll(List.of(
                    "coalesce", "nullIf", "has", "size", "sum", "min", "max", "exists", "all", "filter", "map"));
            names.removeIf(other -> other.contains("_"));
            throw new IllegalArgumentException("unknown function \"" + name + "\""
                    + Spelling.nearest(name, names)
                            .map(meant -> "; did you mean \"" + meant + "\"?")
                            .orElse(""));
        }
        for (Overload overload : overloads) {
            List<Term> fitted = new ArrayList<>();
            for (int index = 0; arguments.size() == overload.parameters.size() && index < arguments.size(); index++) {
                arguments.get(index).as(overload.parameters.get(index)).ifPresent(fitted::add);
            }
            if (fitted.size() == overload.parameters.size()) {
                return Term.of(overload.result, fitted, scope -> overload.apply(fitted, scope));
            }
        }
        throw new IllegalArgumentException(name.replace("_", "") + " cannot take "
                + signature(arguments.stream().map(Term::type).toList()) + "; it takes "
                + overloads.stream()
                        .map(overload -> signature(overload.parameters))
                        .collect(Collectors.joining(" or ")));
    }

    private static String signature(List<ExprType> types) {
        return types.stream()
                .map(type -> type.equals(ExprType.PATTERN) ? "a pattern in quotes" : type.toString())
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private record Overload(List<ExprType> parameters, ExprType result, Function<Arguments, @Nullable Object> body) {
        @Nullable
        Object apply(List<Term> arguments, Scope scope) {
            Object[] values = new Object[arguments.size()];
            boolean anyNull = false;
            for (int index = 0; index < values.length; index++) {
                Object value = arguments.get(index).evaluate(scope);
                scope.spendOn(value);
                if (value == null) {
                    anyNull = true;
                } else {
                    values[index] = value;
                }
            }
            return anyNull ? null : body.apply(new Arguments(scope, values));
        }
    }
}
