package io.weir.views.expr;

import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The type of an expression. Any of them can be NULL.
 *
 * @param item of a list or a map; NULL's type for a literal with no items
 */
record ExprType(Sort sort, @Nullable ExprType item, Map<String, ExprType> fields) {
    static final ExprType NULL = plain(Sort.NULL);
    static final ExprType BOOL = plain(Sort.BOOL);
    static final ExprType INT = plain(Sort.INT);
    static final ExprType DECIMAL = plain(Sort.DECIMAL);
    static final ExprType DOUBLE = plain(Sort.DOUBLE);
    static final ExprType STRING = plain(Sort.STRING);
    static final ExprType BYTES = plain(Sort.BYTES);
    static final ExprType DATE = plain(Sort.DATE);
    static final ExprType TIME = plain(Sort.TIME);
    static final ExprType TIMESTAMP = plain(Sort.TIMESTAMP);
    static final ExprType DURATION = plain(Sort.DURATION);
    static final ExprType JSON = plain(Sort.JSON);
    static final ExprType PATTERN = plain(Sort.PATTERN);
    static final ExprType ZONE = plain(Sort.ZONE);

    private static ExprType plain(Sort sort) {
        return new ExprType(sort, null, Map.of());
    }

    static ExprType listOf(ExprType item) {
        return new ExprType(Sort.LIST, item, Map.of());
    }

    static ExprType mapOf(ExprType item) {
        return new ExprType(Sort.MAP, item, Map.of());
    }

    static ExprType of(Type type) {
        if (type instanceof Type.ListOf list) {
            return listOf(of(list.element().type()));
        }
        if (type instanceof Type.MapOf map) {
            return mapOf(of(map.value().type()));
        }
        if (type instanceof Type.Row row) {
            Map<String, ExprType> fields = new LinkedHashMap<>();
            row.fields().forEach(field -> fields.put(field.name(), of(field.type())));
            return new ExprType(Sort.ROW, null, fields);
        }
        if (type instanceof Type.Decimal) {
            return DECIMAL;
        }
        Type.Scalar scalar = (Type.Scalar) type;
        return switch (scalar) {
            case BOOLEAN -> BOOL;
            case INT, LONG -> INT;
            case FLOAT, DOUBLE -> DOUBLE;
            default -> plain(Sort.valueOf(scalar.name()));
        };
    }

    ExprType itemType() {
        return item == null ? NULL : item;
    }

    boolean isNumber() {
        return sort == Sort.INT || sort == Sort.DECIMAL || sort == Sort.DOUBLE;
    }

    boolean isOrdered() {
        return sort.compareTo(Sort.JSON) < 0;
    }

    /** The type that both widen to, if there is one. Numbers widen from int to decimal to double. */
    Optional<ExprType> commonWith(ExprType other) {
        if (equals(other) || other.sort == Sort.NULL) {
            return Optional.of(this);
        }
        if (sort == Sort.NULL) {
            return Optional.of(other);
        }
        if (isNumber() && other.isNumber()) {
            return Optional.of(sort.compareTo(other.sort) > 0 ? this : other);
        }
        return sort == other.sort && item != null
                ? item.commonWith(other.itemType()).map(common -> new ExprType(sort, common, fields))
                : Optional.empty();
    }

    /** A value of a type that widens to this one. */
    @Nullable
    Object widen(@Nullable Object value) {
        if (value instanceof Number number && sort != Sort.INT) {
            return sort == Sort.DOUBLE
                    ? (Object) number.doubleValue()
                    : value instanceof Long whole ? BigDecimal.valueOf(whole) : value;
        }
        if (value instanceof List<?> list) {
            return list.stream().map(itemType()::widen).toList();
        }
        if (value instanceof Map<?, ?> map && sort == Sort.MAP) {
            Map<Object, @Nullable Object> widened = new LinkedHashMap<>();
            map.forEach((key, entry) -> widened.put(key, itemType().widen(entry)));
            return widened;
        }
        return value;
    }

    @Override
    public String toString() {
        String name = sort.name().toLowerCase(Locale.ROOT);
        return item == null || item.equals(NULL) ? name : name + (sort == Sort.MAP ? "<string," : "<") + item + ">";
    }

    /** The numbers are in the order in which they widen, and all before JSON can be compared by size. */
    enum Sort {
        NULL,
        BOOL,
        INT,
        DECIMAL,
        DOUBLE,
        STRING,
        BYTES,
        DATE,
        TIME,
        TIMESTAMP,
        DURATION,
        JSON,
        LIST,
        MAP,
        ROW,
        /** Only a parameter: a regular expression, given as a string literal. */
        PATTERN,
        /** Only a parameter: a time zone, given as a string. */
        ZONE
    }
}
