package io.weir.cli;

import io.weir.api.input.MessageInput;
import io.weir.api.input.UnsupportedInputException;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.schema.AvroContainer;
import io.weir.views.schema.AvroSchema;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** Messages that are not lines of text. Each one's number stands in for a line's. */
final class BinaryInput implements MessageInput {
    private final IOSupplier<byte @Nullable []> messages;
    private final Closeable source;
    private final int maxBytes;
    private byte[] message = {};
    private long number;

    private BinaryInput(IOSupplier<byte @Nullable []> messages, Closeable source, int maxBytes) {
        this.messages = messages;
        this.source = source;
        this.maxBytes = maxBytes;
    }

    /** The whole input is one message. */
    static BinaryInput whole(InputStream in, int maxBytes) {
        AtomicBoolean read = new AtomicBoolean();
        return new BinaryInput(() -> read.getAndSet(true) ? null : in.readNBytes(maxBytes + 1), in, maxBytes);
    }

    /**
     * The records of an Avro container file, as a topic takes them.
     *
     * @param register gives a schema's id in the topic's registry
     */
    static BinaryInput ofAvro(
            InputStream in, TopicDefinition topic, IOFunction<SchemaText, Integer> register, int maxBytes)
            throws IOException {
        AvroContainer file = new AvroContainer(in);
        IOSupplier<byte[]> record = encoder(file, topic, register);
        return new BinaryInput(() -> file.next() ? record.get() : null, file, maxBytes);
    }

    private static IOSupplier<byte[]> encoder(
            AvroContainer file, TopicDefinition topic, IOFunction<SchemaText, Integer> register) throws IOException {
        if (topic.payloadFormat().isText()) {
            return file::json;
        }
        if (!file.schema().isOf(topic.payloadFormat())) {
            throw new UnsupportedInputException("is an Avro file, and the topic has format "
                    + topic.payloadFormat().label());
        }
        List<SchemaText> bare = topic.inputOrDefault().schemas();
        if (bare == null) {
            int id = register.apply(file.schema().source());
            return () -> PayloadDecoder.framed(id, file.binary());
        }
        AvroSchema wanted = (AvroSchema) PayloadSchema.cached(bare.get(bare.size() - 1));
        List<String> problems = wanted.problemsReading(file.schema());
        if (!problems.isEmpty()) {
            throw new UnsupportedInputException("the topic's schema_file cannot read its records: " + problems.get(0));
        }
        return () -> file.binaryAs(wanted);
    }

    @Override
    public boolean next() throws IOException {
        byte[] next = messages.get();
        message = next == null ? new byte[0] : next;
        number++;
        return next != null;
    }

    @Override
    public @Nullable String problem() {
        return message.length > maxBytes ? MessageInput.tooLarge(maxBytes) : null;
    }

    @Override
    public long line() {
        return number;
    }

    @Override
    public byte[] bytes() {
        return message;
    }

    @Override
    public int start() {
        return 0;
    }

    @Override
    public int length() {
        return message.length;
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
