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
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type.Repetition;

/**
 * The part of a file's schema that a reader wants, and the converter that adds its values to a vector. Fields are
 * matched by id, and one that the file lacks is NULL.
 */
record RecordAssembler(org.apache.parquet.schema.Type type, Converter converter) {
    static RecordAssembler of(List<SchemaElement> fileSchema, List<Field> columns, RowVector rows) {
        return row(Node.parse(fileSchema.iterator()), columns, rows);
    }

    private static RecordAssembler field(Node node, Type type, Vector vector) {
        if (type instanceof Type.Row row) {
            return row(node, row.fields(), (RowVector) vector);
        }
        if (vector instanceof ListVector list) {
            Node repeated = node.children().get(0);
            RecordAssembler items = type instanceof Type.MapOf map
                    ? row(repeated, List.of(map.key(), map.value()), (RowVector) list.elements())
                    : group(
                            repeated,
                            List.of(field(
                                    repeated.children().get(0),
                                    ((Type.ListOf) type).element().type(),
                                    list.elements())),
                            List.of(list.elements()),
                            () -> {});
            return group(node, List.of(items), List.of(), list::endRow);
        }
        SchemaElement element = node.element();
        PrimitiveTypeName physical = element.getType() == org.apache.parquet.format.Type.BYTE_ARRAY
                ? PrimitiveTypeName.BINARY
                : PrimitiveTypeName.valueOf(element.getType().name());
        return new RecordAssembler(
                new PrimitiveType(node.repetition(), physical, element.getType_length(), element.getName()),
                new Scalars(vector, type instanceof Type.Decimal));
    }

    private static RecordAssembler row(Node node, List<Field> fields, RowVector rows) {
        List<RecordAssembler> parts = new ArrayList<>();
        for (Node child : node.children()) {
            for (int index = 0; index < fields.size(); index++) {
                if (fields.get(index).id() == child.element().getField_id()) {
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

    private static RecordAssembler group(Node node, List<RecordAssembler> parts, List<Vector> members, Runnable onEnd) {
        return new RecordAssembler(
                new GroupType(
                        node.repetition(),
                        node.element().getName(),
                        parts.stream().map(RecordAssembler::type).toList()),
                new Group(parts, members.toArray(Vector[]::new), onEnd));
    }

    private record Node(SchemaElement element, List<Node> children) {
        static Node parse(Iterator<SchemaElement> depthFirst) {
            Node node = new Node(depthFirst.next(), new ArrayList<>());
            while (node.children.size() < node.element.getNum_children()) {
                node.children.add(parse(depthFirst));
            }
            return node;
        }

        Repetition repetition() {
            return element.isSetRepetition_type()
                    ? Repetition.valueOf(element.getRepetition_type().name())
                    : Repetition.REPEATED;
        }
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
