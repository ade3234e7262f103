package io.weir.sql.iceberg;

import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import io.weir.views.type.PartitionField;
import io.weir.views.type.PartitionField.Transform;
import io.weir.views.type.PartitionFolder;
import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Projections;
import org.jspecify.annotations.Nullable;

/** A table's folders as an Iceberg partition spec, and each file's place in it. */
public final class Partitioning {
    private static final YearMonth EPOCH = YearMonth.of(1970, 1);

    private final LakeTable table;
    /** The levels of folders that the spec has a field for. */
    private final List<Integer> levels = new ArrayList<>();

    private final PartitionSpec spec;

    public Partitioning(LakeTable table) {
        this.table = table;
        PartitionSpec.Builder builder = PartitionSpec.builderFor(IcebergTypes.schema(table.columns()));
        for (int index = 0; index < table.partitioning().size(); index++) {
            PartitionField level = table.partitioning().get(index);
            if (!impliedByAnother(level)) {
                levels.add(index);
                String name = table.folderKey(level);
                builder = switch (level.transform()) {
                    case IDENTITY -> builder.identity(level.column());
                    case YEAR -> builder.year(level.column(), name);
                    case MONTH -> builder.month(level.column(), name);
                    case DAY -> builder.day(level.column(), name);
                    case HOUR -> builder.hour(level.column(), name);
                };
            }
        }
        this.spec = builder.build();
    }

    /** Tells, from its folders alone, whether a file can hold a row that passes the filter. */
    public Predicate<TableFile> mayMatch(Expression filter) {
        if (filter.op() == Expression.Operation.TRUE) {
            return file -> true;
        }
        Evaluator evaluator =
                new Evaluator(spec.partitionType(), Projections.inclusive(spec).project(filter));
        return file -> evaluator.eval(of(file.path()));
    }

    PartitionSpec spec() {
        return spec;
    }

    StructLike of(String pathInTopic) {
        List<PartitionFolder> folders = PartitionFolder.inPath(pathInTopic);
        List<@Nullable Object> values = new ArrayList<>();
        for (int level : levels) {
            String text = folders.get(level).value();
            values.add(text == null ? null : value(table.partitioning().get(level), text));
        }
        return new Tuple(values);
    }

    /** Iceberg takes one unit of time for each column, and the finest settles the others. */
    private boolean impliedByAnother(PartitionField level) {
        return level.transform() != Transform.IDENTITY
                && table.partitioning().stream()
                        .anyMatch(other -> other.column().equals(level.column())
                                && other.transform().compareTo(level.transform()) > 0);
    }

    private Object value(PartitionField level, String text) {
        return switch (level.transform()) {
            case IDENTITY -> identity(table.column(level.column()).type(), text);
            case YEAR -> Integer.parseInt(text) - EPOCH.getYear();
            case MONTH -> (int) EPOCH.until(YearMonth.parse(text), ChronoUnit.MONTHS);
            case DAY -> day(text);
            case HOUR -> {
                int dash = text.lastIndexOf('-');
                yield day(text.substring(0, dash)) * 24 + Integer.parseInt(text.substring(dash + 1));
            }
        };
    }

    private static Object identity(Type type, String text) {
        if (type instanceof Type.Decimal decimal) {
            return new BigDecimal(text).setScale(decimal.scale());
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN -> Boolean.parseBoolean(text);
            case INT -> Integer.parseInt(text);
            case LONG -> Long.parseLong(text);
            case DATE -> day(text);
            case STRING -> text;
            default -> throw new IllegalArgumentException("no folder holds a value of type " + type);
        };
    }

    private static int day(String text) {
        return (int) LocalDate.parse(text).toEpochDay();
    }

    private record Tuple(List<@Nullable Object> values) implements StructLike {
        @Override
        public int size() {
            return values.size();
        }

        @Override
        public <T> @Nullable T get(int position, Class<T> type) {
            return type.cast(values.get(position));
        }

        @Override
        public <T> void set(int position, T value) {
            values.set(position, value);
        }
    }
}
