package io.weir.views.schema;

import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.util.List;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** An Avro schema. */
public final class AvroSchema extends PayloadSchema {
    private final Schema schema;
    private final PayloadType type;
    private final String canonical;

    AvroSchema(SchemaText source) throws IOException {
        super(source);
        // As lenient as Confluent's registry, whose schemas it must read.
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        source.imports().forEach(imported -> parser.parse(imported.text()));
        this.schema = parser.parse(source.text());
        this.type = new PayloadType(new AvroReaders().of(schema), true);
        // Avro would print the imported types in full, and its clients would then meet each twice.
        this.canonical = source.imports().isEmpty()
                ? schema.toString()
                : JsonSchema.JSON.readTree(source.text()).toString();
    }

    public Schema schema() {
        return schema;
    }

    @Override
    public String canonical() {
        return canonical;
    }

    @Override
    public List<String> problemsReading(PayloadSchema writer) {
        return SchemaCompatibility.checkReaderWriterCompatibility(schema, ((AvroSchema) writer).schema)
                .getResult()
                .getIncompatibilities()
                .stream()
                .map(problem -> problem.getType() + " at " + problem.getLocation() + ": " + problem.getMessage())
                .toList();
    }

    @Override
    PayloadType type(List<Integer> indexes) {
        return type;
    }
}
