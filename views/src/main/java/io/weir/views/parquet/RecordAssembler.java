package io.weir.views.parquet;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.GroupType;

/**
 * The part of a file's schema that a reader wants, and the converter that adds its values to a vector. Fields are
 * matched by id, and one that the file lacks is NULL.
 */
record RecordAssembler(org.apache.parquet.schema.Type type, Converter converter) {
    static RecordAssembler of(GroupType fileSchema, List<Field> columns, RowVector rows) {
        return row(fileSchema, columns, rows);
    }

    private static RecordAssembler field(org.apache.parquet.schema.Type stored, Type type, Vector vector) {
        if (stored.isPrimitive()) {
            return new RecordAssembler(stored, new Scalars(vector, type instanceof Type.Decimal));
        }
        GroupType node = stored.asGroupType();
        if (type instanceof Type.Row row) {
            return row(node, row.fields(), (RowVector) vector);
        }
        ListVector list = (ListVector) vector;
        GroupType repeated = node.getType(0).asGroupType();
        RecordAssembler items = type instanceof Type.MapOf map
                ? row(repeated, List.of(map.key(), map.value()), (RowVector) list.elements())
                : group(
                        repeated,
                        List.of(field(
                                repeated.getType(0),
                                ((Type.ListOf) type).element().type(),
                                list.elements())),
                        List.of(list.elements()),
                        () -> {});
        return group(node, List.of(items), List.of(), list::endRow);
    }

    private static RecordAssembler row(GroupType node, List<Field> fields, RowVector rows) {
        List<RecordAssembler> parts = new ArrayList<>();
        for (org.apache.parquet.schema.Type child : node.getFields()) {
            for (int index = 0; index < fields.size(); index++) {
                if (fields.get(index).id() == child.getId().intValue()) {
                    parts.add(field(child, fields.get(index).type(), rows.field(index)));
                }
            }
        }
        return group(
                node,
                parts,
                IntStream.range(0, fields.size()).mapToObj(rows::field).toList(),
                rows::endRow);
    }

    private static RecordAssembler group(
            GroupType node, List<RecordAssembler> parts, List<Vector> members, Runnable onEnd) {
        return new RecordAssembler(
                new GroupType(
                        node.getRepetition(),
                        node.getName(),
                        parts.stream().map(RecordAssembler::type).toList()),
                new Group(parts, members.toArray(Vector[]::new), onEnd));
    }

    /** Parquet reports no NULLs, so at a group's end each member that got no value is given one. */
    private static final class Group extends GroupConverter {
        private final List<RecordAssembler> parts;
        private final Vector[] members;
        private final Runnable onEnd;
        private int sizeAtStart;

        Group(List<RecordAssembler> parts, Vector[] members, Runnable onEnd) {
            this.parts = parts;
            this.members = members;
            this.onEnd = onEnd;
        }

        @Override
        public Converter getConverter(int index) {
            return parts.get(index).converter();
        }

        @Override
        public void start() {
            sizeAtStart = members.length == 0 ? 0 : members[0].size();
        }

        @Override
        public void end() {
            for (Vector member : members) {
                if (member.size() == sizeAtStart) {
                    member.addNull();
                }
            }
            onEnd.run();
        }
    }

    private static final class Scalars extends PrimitiveConverter {
        private static final int DECIMAL_BYTES = 16;

        private final Vector vector;
        private final boolean decimal;

        Scalars(Vector vector, boolean decimal) {
            this.vector = vector;
            this.decimal = decimal;
        }

        @Override
        public void addBoolean(boolean value) {
            addLong(value ? 1 : 0);
        }

        @Override
        public void addInt(int value) {
            addLong(value);
        }

        @Override
        public void addLong(long value) {
            ((LongVector) vector).add(value);
        }

        @Override
        public void addFloat(float value) {
            addDouble(value);
        }

        @Override
        public void addDouble(double value) {
            ((DoubleVector) vector).add(value);
        }

        @Override
        public void addBinary(Binary value) {
            ByteBuffer bytes = value.toByteBuffer();
            if (decimal) {
                byte[] widened = new byte[DECIMAL_BYTES];
                Arrays.fill(widened, (byte) (bytes.get(bytes.position()) < 0 ? -1 : 0));
                bytes.get(widened, DECIMAL_BYTES - value.length(), value.length());
                bytes = ByteBuffer.wrap(widened);
            }
            ((BytesVector) vector).add(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
        }
    }
}
