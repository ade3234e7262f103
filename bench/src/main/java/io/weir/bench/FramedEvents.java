package io.weir.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.primitives.Bytes;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Timestamp;
import io.weir.lake.topic.SchemaText;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.commons.io.function.IOFunction;

/** Writes JSON events with Avro's or Protobuf's own library, framed with the first id that a registry gives. */
final class FramedEvents {
    private static final ObjectMapper JSON = new ObjectMapper();

    private FramedEvents() {}

    static IOFunction<byte[], byte[]> of(Path schemaFile) throws IOException {
        String text = Files.readString(schemaFile);
        if (schemaFile.toString().endsWith(".avsc")) {
            Schema schema = new Schema.Parser().parse(text);
            GenericDatumWriter<Object> writer = new GenericDatumWriter<>(schema);
            return json -> {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                writer.write(
                        avro(schema, JSON.readTree(json)), EncoderFactory.get().directBinaryEncoder(bytes, null));
                return PayloadDecoder.framed(1, bytes.toByteArray());
            };
        }
        String descriptor = PayloadSchema.parse(new SchemaText(SchemaText.Language.PROTOBUF, text))
                .text(true);
        try {
            Descriptors.Descriptor type = Descriptors.FileDescriptor.buildFrom(
                            FileDescriptorProto.parseFrom(Base64.getDecoder().decode(descriptor)),
                            new Descriptors.FileDescriptor[] {
                                Timestamp.getDescriptor().getFile()
                            })
                    .getMessageTypes()
                    .get(0);
            return json -> PayloadDecoder.framed(
                    1,
                    Bytes.concat(
                            new byte[1], protobuf(type, JSON.readTree(json)).toByteArray()));
        } catch (Descriptors.DescriptorValidationException e) {
            throw new IOException(e);
        }
    }

    private static Object avro(Schema schema, JsonNode value) {
        if (schema.getType() == Schema.Type.RECORD) {
            GenericData.Record record = new GenericData.Record(schema);
            schema.getFields()
                    .forEach(field -> record.put(field.pos(), avro(field.schema(), value.path(field.name()))));
            return record;
        }
        return schema.getLogicalType() == null
                ? plain(value)
                : Instant.parse(value.asText()).toEpochMilli();
    }

    private static DynamicMessage protobuf(Descriptors.Descriptor type, JsonNode value) {
        if (value.isTextual()) {
            Instant time = Instant.parse(value.asText());
            return DynamicMessage.newBuilder(Timestamp.newBuilder()
                            .setSeconds(time.getEpochSecond())
                            .setNanos(time.getNano())
                            .build())
                    .build();
        }
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        for (Descriptors.FieldDescriptor field : type.getFields()) {
            JsonNode member = value.path(field.getName());
            message.setField(
                    field,
                    switch (field.getJavaType()) {
                        case MESSAGE -> protobuf(field.getMessageType(), member);
                        case LONG -> member.asLong();
                        default -> plain(member);
                    });
        }
        return message.build();
    }

    private static Object plain(JsonNode value) {
        return JSON.convertValue(value, Object.class);
    }
}
