package io.weir.views.extract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.views.json.MismatchException;
import io.weir.views.type.Field;
import io.weir.views.type.PartitionField;
import io.weir.views.type.PartitionFolder;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import io.weir.views.yaml.Spelling;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds each row's partition folders. A row whose values were seen before costs no object. */
final class Partitioner {
    private static final int MAX_NAME_BYTES = 255;

    /** With the longest topic, view and file names, this still fits the 1,024 bytes of an S3 key. */
    private static final int MAX_PATH_BYTES = 600;

    private static final int MAX_REMEMBERED = 8192;
    private static final long MICROS_PER_HOUR = 3_600_000_000L;
    private static final Set<Type> PLAIN_TYPES =
            Set.of(Type.Scalar.BOOLEAN, Type.Scalar.INT, Type.Scalar.LONG, Type.Scalar.STRING, Type.Scalar.DATE);

    private final List<PartitionField> levels;
    private final Column[] columns;
    private final Map<ByteBuffer, String> known = new HashMap<>();
    private final ByteBuffer key;
    /** For each level, how many of its values make a unit: an hour or a day of a timestamp, else 1. */
    private final long[] unitSizes;

    private final long[] lastUnits;
    /** The last row's folder, if all its levels were numbers. */
    private @Nullable String lastFolder;

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    Partitioner(Table table, Map<String, Column> all) {
        levels = table.partitioning();
        columns = new Column[levels.size()];
        List<String> names = table.columns().stream().map(Field::name).toList();
        for (int level = 0; level < columns.length; level++) {
            String name = levels.get(level).column();
            Column column = all.get(name);
            if (column == null) {
                throw new IllegalArgumentException("unknown column \"" + name + "\"" + Spelling.hint(name, names));
            }
            check(levels.get(level), column.field().type(), names, levels.subList(0, level));
            columns[level] = column;
        }
        key = ByteBuffer.allocate(columns.length * (MAX_NAME_BYTES + 2));
        lastUnits = new long[columns.length];
        unitSizes = new long[columns.length];
        for (int level = 0; level < columns.length; level++) {
            boolean hourly = levels.get(level).transform() == PartitionField.Transform.HOUR;
            unitSizes[level] = columns[level].field().type() != Type.Scalar.TIMESTAMP
                    ? 1
                    : hourly ? MICROS_PER_HOUR : 24 * MICROS_PER_HOUR;
        }
    }

    private static void check(PartitionField level, Type type, List<String> names, List<PartitionField> earlier) {
        String name = level.column();
        boolean plain = level.transform() == PartitionField.Transform.IDENTITY;
        String problem = null;
        if (!names.contains(name)) {
            problem = name + " has output: false, and the files must hold a partition's column";
        } else if (!level.name().matches("[A-Za-z]\\w{0,99}")) {
            problem =
                    "a folder's name is a letter and then letters, digits and '_', and \"" + level.name() + "\" is not";
        } else if (plain && type == Type.Scalar.TIMESTAMP) {
            problem = "each instant would get its own folder; did you mean \"day(" + name + ")\"?";
        } else if (plain && !PLAIN_TYPES.contains(type) && !(type instanceof Type.Decimal)) {
            problem = name + " is a " + TypeText.of(type)
                    + "; a folder takes a boolean, int, long, decimal, string or date";
        } else if (!plain
                && type != Type.Scalar.TIMESTAMP
                && (type != Type.Scalar.DATE || level.transform() == PartitionField.Transform.HOUR)) {
            problem = level.text() + " needs a timestamp, and " + name + " is a " + TypeText.of(type);
        } else if (!plain && names.stream().anyMatch(level.name()::equalsIgnoreCase)) {
            problem =
                    "the folders of " + level.text() + " are named " + level.name() + ", and so is a column; rename it";
        } else if (earlier.stream().anyMatch(other -> other.name().equalsIgnoreCase(level.name()))) {
            problem = level.text() + " is there twice";
        }
        if (problem != null) {
            throw new IllegalArgumentException(problem);
        }
    }

    /** Empty, or like {@code a=1/b=2}. Throws {@link MismatchException} if no folder can have that name. */
    String folder(int row) {
        String last = lastFolder;
        return last != null && hasLastUnits(row) ? last : lookUp(row);
    }

    /** The usual table, by day or by hour, needs no key to see that the folder is the same. */
    private boolean hasLastUnits(int row) {
        for (int level = 0; level < columns.length; level++) {
            LongVector numbers = (LongVector) columns[level].vector();
            long beyond = numbers.get(row) - lastUnits[level] * unitSizes[level];
            if (numbers.isNull(row) || beyond < 0 || beyond >= unitSizes[level]) {
                return false;
            }
        }
        return true;
    }

    private String lookUp(int row) {
        lastFolder = null;
        int numbers = 0;
        key.clear();
        for (int level = 0; level < columns.length; level++) {
            Vector vector = columns[level].vector();
            if (vector.isNull(row)) {
                key.put((byte) 0);
            } else if (vector instanceof BytesVector text) {
                if (text.length(row) > MAX_NAME_BYTES) {
                    throw tooLong(level, "one folder's name", MAX_NAME_BYTES);
                }
                key.put((byte) 1).put((byte) text.length(row)).put(text.bytes(), text.start(row), text.length(row));
            } else {
                lastUnits[level] = unit(level, row);
                key.put((byte) 1).putLong(lastUnits[level]);
                numbers++;
            }
        }
        String folder = known.get(key.flip());
        if (folder == null) {
            folder = name(row);
            if (known.size() == MAX_REMEMBERED) {
                known.clear();
            }
            known.put(ByteBuffer.wrap(Arrays.copyOf(key.array(), key.limit())), folder);
        }
        lastFolder = numbers == columns.length ? folder : null;
        return folder;
    }

    /** Of a timestamp the hour or day since 1970; of anything else the value. */
    private long unit(int level, int row) {
        return Math.floorDiv(((LongVector) columns[level].vector()).get(row), unitSizes[level]);
    }

    private String name(int row) {
        StringBuilder path = new StringBuilder();
        for (int level = 0; level < columns.length; level++) {
            String folder = new PartitionFolder(levels.get(level).name(), value(level, row)).toString();
            if (folder.getBytes(UTF_8).length > MAX_NAME_BYTES) {
                throw tooLong(level, "one folder's name", MAX_NAME_BYTES);
            }
            path.append(level == 0 ? "" : "/").append(folder);
            if (path.toString().getBytes(UTF_8).length > MAX_PATH_BYTES) {
                throw tooLong(level, "a row's folder names together", MAX_PATH_BYTES);
            }
        }
        return path.toString();
    }

    private @Nullable String value(int level, int row) {
        Object value = VectorValues.get(columns[level].field().type(), columns[level].vector(), row);
        if (value == null) {
            return null;
        }
        return switch (levels.get(level).transform()) {
            case IDENTITY -> value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
            case YEAR -> day(unit(level, row)).substring(0, "yyyy".length());
            case MONTH -> day(unit(level, row)).substring(0, "yyyy-MM".length());
            case DAY -> day(unit(level, row));
            case HOUR ->
                day(Math.floorDiv(unit(level, row), 24))
                        + String.format(Locale.ROOT, "-%02d", Math.floorMod(unit(level, row), 24));
        };
    }

    private static String day(long epochDay) {
        return LocalDate.ofEpochDay(epochDay).toString();
    }

    private MismatchException tooLong(int level, String what, int bytes) {
        return new MismatchException(
                        "the value is too long for a partition folder: " + what + " can take " + bytes + " bytes")
                .inColumn(levels.get(level).column());
    }
}
