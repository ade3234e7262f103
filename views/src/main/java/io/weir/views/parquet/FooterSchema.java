package io.weir.views.parquet;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Turns a footer's list of elements into parquet-java's tree of types, with field ids. Its own converter needs Hadoop. */
public final class FooterSchema {
    private FooterSchema() {}

    public static MessageType of(FileMetaData footer) {
        Iterator<SchemaElement> depthFirst = footer.getSchemaIterator();
        SchemaElement root = depthFirst.next();
        return new MessageType(root.getName(), children(root, depthFirst));
    }

    private static List<Type> children(SchemaElement parent, Iterator<SchemaElement> depthFirst) {
        List<Type> children = new ArrayList<>();
        while (children.size() < parent.getNum_children()) {
            children.add(type(depthFirst.next(), depthFirst));
        }
        return children;
    }

    private static Type type(SchemaElement element, Iterator<SchemaElement> depthFirst) {
        Type.Repetition repetition =
                Type.Repetition.valueOf(element.getRepetition_type().name());
        Types.Builder<?, ? extends Type> builder = element.isSetType()
                ? Types.primitive(physical(element), repetition).length(element.getType_length())
                : Types.buildGroup(repetition)
                        .addFields(children(element, depthFirst).toArray(Type[]::new));
        builder.id(element.getField_id());
        builder.as(annotation(element));
        return builder.named(element.getName());
    }

    private static PrimitiveTypeName physical(SchemaElement element) {
        return element.getType() == org.apache.parquet.format.Type.BYTE_ARRAY
                ? PrimitiveTypeName.BINARY
                : PrimitiveTypeName.valueOf(element.getType().name());
    }

    /** Only those that a reader consults. */
    private static @Nullable LogicalTypeAnnotation annotation(SchemaElement element) {
        if (!element.isSetConverted_type()) {
            return null;
        }
        return switch (element.getConverted_type()) {
            case LIST -> LogicalTypeAnnotation.listType();
            case MAP -> LogicalTypeAnnotation.mapType();
            case DECIMAL -> LogicalTypeAnnotation.decimalType(element.getScale(), element.getPrecision());
            case TIMESTAMP_MICROS -> LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MICROS);
            default -> null;
        };
    }
}
