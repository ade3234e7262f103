package io.weir.sql.flink;

import io.weir.sql.table.LakeTable;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;

/**
 * Finds in a query's filter what it says about single columns. The result holds for every
 * row that the filter keeps: whatever is not understood becomes TRUE.
 */
record ColumnFilters(LakeTable table, ZoneId sessionZone) {
    private static final Expression UNKNOWN = Expressions.alwaysTrue();
    private static final Map<FunctionDefinition, Operation> COMPARISONS = Map.of(
            BuiltInFunctionDefinitions.EQUALS, Operation.EQ,
            BuiltInFunctionDefinitions.NOT_EQUALS, Operation.NOT_EQ,
            BuiltInFunctionDefinitions.LESS_THAN, Operation.LT,
            BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL, Operation.LT_EQ,
            BuiltInFunctionDefinitions.GREATER_THAN, Operation.GT,
            BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL, Operation.GT_EQ);

    Expression translate(ResolvedExpression filter) {
        if (!(filter instanceof CallExpression call)) {
            return column(filter)
                    .map(column -> Expressions.<Object>equal(column.name(), true))
                    .map(Expression.class::cast)
                    .orElse(UNKNOWN);
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> operands = call.getResolvedChildren();
        if (function.equals(BuiltInFunctionDefinitions.AND)) {
            return operands.stream()
                    .map(this::translate)
                    .reduce(Expressions::and)
                    .orElse(UNKNOWN);
        }
        if (function.equals(BuiltInFunctionDefinitions.OR)) {
            return operands.stream()
                    .map(this::translate)
                    .reduce(Expressions::or)
                    .orElse(UNKNOWN);
        }
        Operation comparison = COMPARISONS.get(function);
        if (comparison != null) {
            return operands.get(0) instanceof ValueLiteralExpression
                    ? compare(operands.get(1), comparison.flipLR(), operands.get(0))
                    : compare(operands.get(0), comparison, operands.get(1));
        }
        Field column = operands.size() == 1 ? column(operands.get(0)).orElse(null) : null;
        if (column == null) {
            return UNKNOWN;
        }
        if (function.equals(BuiltInFunctionDefinitions.NOT)) {
            return Expressions.equal(column.name(), false);
        }
        if (function.equals(BuiltInFunctionDefinitions.IS_NULL)) {
            return Expressions.isNull(column.name());
        }
        return function.equals(BuiltInFunctionDefinitions.IS_NOT_NULL) ? Expressions.notNull(column.name()) : UNKNOWN;
    }

    private Expression compare(ResolvedExpression left, Operation operation, ResolvedExpression right) {
        if (!(right instanceof ValueLiteralExpression literal)) {
            return UNKNOWN;
        }
        if (!(left instanceof CallExpression cast)
                || !cast.getFunctionDefinition().equals(BuiltInFunctionDefinitions.CAST)) {
            return column(left)
                    .map(column -> compare(column, operation, literal))
                    .orElse(UNKNOWN);
        }
        Field column = column(cast.getResolvedChildren().get(0)).orElse(null);
        LogicalType target = cast.getOutputDataType().getLogicalType();
        if (column == null || column.type() != Type.Scalar.TIMESTAMP) {
            return UNKNOWN;
        }
        if (target instanceof DateType) {
            return day(literal)
                    .map(day -> compareDay(column.name(), operation, day))
                    .orElse(UNKNOWN);
        }
        boolean exact =
                target instanceof TimestampType local && local.getPrecision() >= TimestampType.DEFAULT_PRECISION;
        return exact ? compare(column, operation, literal) : UNKNOWN;
    }

    private Expression compare(Field column, Operation operation, ValueLiteralExpression literal) {
        if (column.type() == Type.Scalar.FLOAT || column.type() == Type.Scalar.DOUBLE) {
            return literal.getValueAs(Object.class).orElse(null) instanceof Number number
                            && Float.isFinite(number.floatValue())
                    ? compareRoughly(column.name(), operation, number.floatValue())
                    : UNKNOWN;
        }
        if (table.eventTime() != null && table.eventTime().column().equals(column.name())) {
            return value(column.type(), literal)
                    .map(micros -> compareInMillis(column.name(), operation, (Long) micros))
                    .orElse(UNKNOWN);
        }
        return value(column.type(), literal)
                .<Expression>map(value -> Expressions.predicate(operation, column.name(), value))
                .orElse(UNKNOWN);
    }

    /** Flink sees an event time without its microseconds. */
    private static Expression compareInMillis(String column, Operation operation, long micros) {
        long roundedUp = -Math.floorDiv(-micros, 1000) * 1000;
        return switch (operation) {
            case GT, GT_EQ -> Expressions.greaterThanOrEqual(column, micros);
            case LT -> Expressions.lessThan(column, roundedUp);
            case LT_EQ -> Expressions.lessThan(column, micros + 1000);
            case EQ ->
                Expressions.and(
                        compareInMillis(column, Operation.GT_EQ, micros),
                        compareInMillis(column, Operation.LT_EQ, micros));
            default -> UNKNOWN;
        };
    }

    /** With room for however Flink rounds the literal. */
    private static Expression compareRoughly(String column, Operation operation, float value) {
        return switch (operation) {
            case GT, GT_EQ -> Expressions.greaterThanOrEqual(column, Math.nextDown(value));
            case LT, LT_EQ -> Expressions.lessThanOrEqual(column, Math.nextUp(value));
            case EQ ->
                Expressions.and(
                        compareRoughly(column, Operation.GT, value), compareRoughly(column, Operation.LT, value));
            default -> UNKNOWN;
        };
    }

    /** Where clocks go back across midnight a day begins twice, so each bound takes the wider reading. */
    private Expression compareDay(String column, Operation operation, LocalDate day) {
        return switch (operation) {
            case GT_EQ ->
                Expressions.greaterThanOrEqual(
                        column, micros(day.atStartOfDay(sessionZone).toInstant()));
            case LT ->
                Expressions.lessThan(
                        column,
                        micros(day.atStartOfDay(sessionZone)
                                .withLaterOffsetAtOverlap()
                                .toInstant()));
            case GT -> compareDay(column, Operation.GT_EQ, day.plusDays(1));
            case LT_EQ -> compareDay(column, Operation.LT, day.plusDays(1));
            case EQ ->
                Expressions.and(compareDay(column, Operation.GT_EQ, day), compareDay(column, Operation.LT_EQ, day));
            default -> UNKNOWN;
        };
    }

    private Optional<Field> column(ResolvedExpression expression) {
        return expression instanceof FieldReferenceExpression reference
                        && table.columns().stream()
                                .anyMatch(column -> column.name().equals(reference.getName())
                                        && column.parts().isEmpty())
                ? Optional.of(table.column(reference.getName()))
                : Optional.empty();
    }

    /** The literal as Iceberg holds a value of the type, if it is exactly one. */
    private Optional<?> value(Type type, ValueLiteralExpression literal) {
        Object value = literal.getValueAs(Object.class).orElse(null);
        if (value instanceof BigDecimal || value instanceof Integer || value instanceof Long) {
            BigDecimal number = new BigDecimal(value.toString()).stripTrailingZeros();
            if (type instanceof Type.Decimal decimal) {
                return number.scale() <= decimal.scale()
                        ? Optional.of(number.setScale(decimal.scale()))
                        : Optional.empty();
            }
            boolean whole = number.scale() <= 0 && number.toBigInteger().bitLength() < Long.SIZE;
            return whole && (type == Type.Scalar.INT || type == Type.Scalar.LONG)
                    ? Optional.of(number.longValue())
                    : Optional.empty();
        }
        if (type == Type.Scalar.DATE) {
            return day(literal).map(day -> Math.toIntExact(day.toEpochDay()));
        }
        // A time that the session's clocks skip or show twice has no one meaning.
        if (value instanceof LocalDateTime local && sessionZone.getRules().getTransition(local) == null) {
            value = local.atZone(sessionZone).toInstant();
        }
        if (type == Type.Scalar.TIMESTAMP
                && value instanceof Instant time
                && time.equals(time.truncatedTo(ChronoUnit.MICROS))) {
            return Optional.of(micros(time));
        }
        if (type == Type.Scalar.BYTES && value instanceof byte[] bytes) {
            return Optional.of(ByteBuffer.wrap(bytes));
        }
        boolean same = (type == Type.Scalar.STRING && value instanceof String)
                || (type == Type.Scalar.BOOLEAN && value instanceof Boolean);
        return same ? Optional.ofNullable(value) : Optional.empty();
    }

    private static Optional<LocalDate> day(ValueLiteralExpression literal) {
        try {
            return literal.getValueAs(LocalDate.class)
                    .or(() -> literal.getValueAs(String.class).map(LocalDate::parse));
        } catch (DateTimeParseException notADay) {
            return Optional.empty();
        }
    }

    private static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }
}
