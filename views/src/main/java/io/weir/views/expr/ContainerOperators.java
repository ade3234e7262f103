package io.weir.views.expr;

import static io.weir.views.expr.ExprType.BOOL;
import static io.weir.views.expr.ExprType.INT;
import static io.weir.views.expr.ExprType.STRING;

import io.weir.views.yaml.Spelling;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists, maps and rows: their literals, their parts, and CEL's macros. A part that is not there is NULL. */
final class ContainerOperators {
    static final Set<String> MACROS = Set.of("all", "exists", "exists_one", "filter", "map");

    private ContainerOperators() {}

    static Term list(List<Term> items) {
        List<Term> terms = Term.unify(items, "a list");
        return Term.of(
                ExprType.listOf(terms.isEmpty() ? ExprType.NULL : terms.get(0).type()), terms, scope -> {
                    scope.spend((long) Scope.ITEM * terms.size());
                    return terms.stream().map(term -> term.evaluate(scope)).toList();
                });
    }

    static Term map(List<Term> keys, List<Term> values) {
        if (!keys.stream().allMatch(key -> key.constant() && key.type().equals(STRING))) {
            throw new IllegalArgumentException("the keys of a map must be string literals");
        }
        List<Term> terms = Term.unify(values, "a map");
        return Term.of(
                ExprType.mapOf(terms.isEmpty() ? ExprType.NULL : terms.get(0).type()), terms, scope -> {
                    scope.spend((long) Scope.ITEM * terms.size());
                    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                    for (int index = 0; index < terms.size(); index++) {
                        map.put(
                                keys.get(index).evaluate(scope),
                                terms.get(index).evaluate(scope));
                    }
                    return map;
                });
    }

    static Term part(Term whole, Term key) {
        ExprType type = whole.type();
        if (type.sort() == ExprType.Sort.LIST && key.type().equals(INT)) {
            return Term.of(type.itemType(), List.of(whole, key), scope -> {
                if (!(whole.evaluate(scope) instanceof List<?> list) || !(key.evaluate(scope) instanceof Long index)) {
                    return null;
                }
                long position = index < 0 ? index + list.size() : index;
                return position >= 0 && position < list.size() ? list.get((int) position) : null;
            });
        }
        ExprType partType = type.sort() == ExprType.Sort.MAP && key.type().equals(STRING) ? type.itemType() : null;
        if (type.sort() == ExprType.Sort.ROW && key.constant() && key.evaluate(Scope.empty()) instanceof String name) {
            partType = type.fields().get(name);
            if (partType == null) {
                throw new IllegalArgumentException("unknown field \"" + name + "\""
                        + Spelling.hint(name, type.fields().keySet()));
            }
        }
        if (partType == null) {
            throw new IllegalArgumentException(type + " has no parts to pick by " + key.type()
                    + (type.equals(ExprType.JSON) ? "; give the part a column of its own, with a path" : ""));
        }
        return Term.of(
                partType,
                List.of(whole, key),
                scope -> whole.evaluate(scope) instanceof Map<?, ?> map ? map.get(key.evaluate(scope)) : null);
    }

    static Term size(Term container) {
        return Term.of(INT, List.of(container), scope -> {
            Object value = container.evaluate(scope);
            return value == null
                    ? null
                    : (Object) (long) (value instanceof Map<?, ?> map ? map.size() : ((List<?>) value).size());
        });
    }

    static Term sum(Term list) {
        ExprType item = list.type().itemType();
        if (list.type().sort() != ExprType.Sort.LIST || !item.isNumber()) {
            throw new IllegalArgumentException("sum needs a list of numbers, and has " + list.type());
        }
        return LogicOperators.fold(
                list,
                switch (item.sort()) {
                    case INT -> (a, b) -> Math.addExact((Long) a, (Long) b);
                    case DECIMAL -> (a, b) -> ((BigDecimal) a).add((BigDecimal) b);
                    default -> (a, b) -> (Double) a + (Double) b;
                });
    }

    static Term concat(List<Term> operands) {
        List<Term> terms = Term.unify(operands, "+");
        return Term.of(terms.get(0).type(), terms, scope -> {
            if (terms.get(0).evaluate(scope) instanceof List<?> first
                    && terms.get(1).evaluate(scope) instanceof List<?> second) {
                scope.spend((long) Scope.ITEM * (first.size() + second.size()));
                return Stream.concat(first.stream(), second.stream()).toList();
            }
            return null;
        });
    }

    /** What a macro's variable runs over: a list's items, or a map's keys. */
    static ExprType variableType(String macro, Term range) {
        if (range.type().item() == null) {
            throw new IllegalArgumentException(macro + " needs a list or a map, and has " + range.type());
        }
        return range.type().sort() == ExprType.Sort.MAP ? STRING : range.type().itemType();
    }

    static Term macro(String name, Term range, int slot, Term body) {
        Term step = name.equals("map") ? body : LogicOperators.condition(body, name);
        ExprType type = switch (name) {
            case "map" -> ExprType.listOf(body.type());
            case "filter" -> ExprType.listOf(variableType(name, range));
            default -> BOOL;
        };
        return new Term(type, false, scope -> {
            Object value = range.evaluate(scope);
            if (value == null) {
                return null;
            }
            List<?> items = value instanceof Map<?, ?> map ? List.copyOf(map.keySet()) : (List<?>) value;
            // In advance, as all and exists go on after an error.
            scope.spend((long) Scope.ITEM * items.size());
            Function<@Nullable Object, @Nullable Object> apply = item -> {
                scope.bind(slot, item);
                return step.evaluate(scope);
            };
            return switch (name) {
                case "map" -> items.stream().map(apply).toList();
                case "filter" ->
                    items.stream()
                            .filter(item -> LogicOperators.isTrue(apply.apply(item)))
                            .toList();
                case "exists_one" ->
                    items.stream().map(apply).filter(LogicOperators::isTrue).count() == 1;
                default ->
                    LogicOperators.decide(name.equals("exists"), items.size(), index -> apply.apply(items.get(index)));
            };
        });
    }
}
