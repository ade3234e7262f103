package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.weir.lake.error.FailureText;
import io.weir.lake.topic.SchemaText;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateParameters;
import org.apache.commons.compress.compressors.snappy.SnappyCompressorInputStream;

/** Reads an Avro container file a record at a time. Avro's own reader takes a file that is cut short for a whole one, and has no bounds. */
public final class AvroContainer implements Closeable {
    public static final int MARK_BYTES = 4;

    private static final int MAX_BLOCK_BYTES = 64 << 20;
    private static final int SYNC_BYTES = 16;
    private static final int SNAPPY_WINDOW = 1 << 16;

    private final PushbackInputStream in;
    private final Decoder numbers;
    private final String codec;
    private final byte[] sync;
    private final AvroSchema schema;
    private final WireInput block = new WireInput();
    private final JsonOutput out = new JsonOutput();
    private long leftInBlock;
    private long number;
    private int start;

    public AvroContainer(InputStream file) throws IOException {
        in = new PushbackInputStream(file);
        numbers = DecoderFactory.get().directBinaryDecoder(in, null);
        try {
            take(MARK_BYTES, MARK_BYTES);
            Map<String, String> header = new HashMap<>();
            for (long count = numbers.readMapStart(); count > 0; count = numbers.mapNext()) {
                for (; count > 0; count--) {
                    header.put(text(), text());
                    header.keySet().retainAll(Set.of("avro.codec", "avro.schema"));
                }
            }
            sync = take(SYNC_BYTES, SYNC_BYTES);
            codec = header.getOrDefault("avro.codec", "null");
            schema = (AvroSchema) PayloadSchema.parse(
                    new SchemaText(SchemaText.Language.AVRO, header.getOrDefault("avro.schema", "")));
        } catch (IOException | RuntimeException e) {
            throw new UnreadableException("cannot read the header of this Avro file: " + reason(e));
        }
    }

    private static String reason(Exception failure) {
        return failure instanceof EOFException ? "it is cut short" : FailureText.of(failure);
    }

    private String text() throws IOException {
        return new String(take(numbers.readLong(), SchemaText.MAX_CHARS), UTF_8);
    }

    private byte[] take(long length, int most) throws IOException {
        if (length < 0 || length > most) {
            throw new IOException("it declares a part of " + length + " bytes, where at most " + most + " are read");
        }
        byte[] bytes = in.readNBytes((int) length);
        if (bytes.length < length) {
            throw new EOFException();
        }
        return bytes;
    }

    private boolean nextBlock() throws IOException {
        int first = in.read();
        if (block.hasMore()) {
            throw new IOException("a block has more bytes than its records");
        }
        if (first < 0) {
            return false;
        }
        in.unread(first);
        leftInBlock = numbers.readLong();
        byte[] stored = take(numbers.readLong(), MAX_BLOCK_BYTES);
        if (!Arrays.equals(take(SYNC_BYTES, SYNC_BYTES), sync) || leftInBlock < 0 || leftInBlock > MAX_BLOCK_BYTES) {
            throw new IOException("a block is damaged");
        }
        try (InputStream plain = decompress(new ByteArrayInputStream(stored))) {
            byte[] bytes = plain.readNBytes(MAX_BLOCK_BYTES + 1);
            CRC32 checksum = new CRC32();
            checksum.update(bytes);
            if (bytes.length > MAX_BLOCK_BYTES
                    || (codec.equals("snappy")
                            && (int) checksum.getValue()
                                    != ByteBuffer.wrap(stored).getInt(stored.length - Integer.BYTES))) {
                throw new IOException("a block is damaged, or has more than " + MAX_BLOCK_BYTES + " bytes");
            }
            block.set(bytes, 0, bytes.length);
        }
        return true;
    }

    private InputStream decompress(InputStream stored) throws IOException {
        DeflateParameters bare = new DeflateParameters();
        bare.setWithZlibHeader(false);
        return switch (codec) {
            case "null" -> stored;
            case "deflate" -> new DeflateCompressorInputStream(stored, bare);
            case "snappy" -> new SnappyCompressorInputStream(stored, SNAPPY_WINDOW);
            case "bzip2" -> new BZip2CompressorInputStream(stored);
            case "zstandard" -> new ZstdInputStreamNoFinalizer(stored);
            default ->
                throw new IOException("its codec is " + MismatchException.excerpt(codec)
                        + ", and Weir reads deflate, snappy, bzip2 and zstandard");
        };
    }

    /** Whether the stream starts as one. It must have room for {@link #MARK_BYTES}, and is not waited for unless its first byte fits. */
    public static boolean isNext(PushbackInputStream in) throws IOException {
        byte[] first = in.readNBytes(1);
        byte[] rest = first.length > 0 && first[0] == 'O' ? in.readNBytes(MARK_BYTES - 1) : new byte[0];
        in.unread(rest);
        in.unread(first);
        return Arrays.equals(rest, new byte[] {'b', 'j', 1});
    }

    public AvroSchema schema() {
        return schema;
    }

    /** Moves to the next record, if there is one. */
    public boolean next() throws IOException {
        try {
            while (leftInBlock == 0) {
                if (!nextBlock()) {
                    return false;
                }
            }
            leftInBlock--;
            start = block.at;
            out.begin(block.end - start);
            schema.type().reader.read(block, out, null);
            number++;
            return true;
        } catch (IOException | RuntimeException e) {
            throw new UnreadableException("cannot read this Avro file beyond its record " + number + ": " + reason(e));
        }
    }

    public byte[] binary() {
        return Arrays.copyOfRange(block.bytes, start, block.at);
    }

    /** The record as another schema has it, by Avro's rules. Throws {@link AvroRuntimeException} if they do not allow that. */
    public byte[] binaryAs(AvroSchema other) throws IOException {
        if (other.schema().equals(schema.schema())) {
            return binary();
        }
        Object record = new GenericDatumReader<>(schema.schema(), other.schema())
                .read(null, DecoderFactory.get().binaryDecoder(binary(), null));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(other.schema())
                .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
        return bytes.toByteArray();
    }

    public byte[] json() {
        Slice json = out.finish(new Slice());
        return Arrays.copyOf(json.bytes(), json.length());
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    /** The message is for the user, and lacks only the file's name. */
    public static final class UnreadableException extends IOException {
        private static final long serialVersionUID = 1L;

        UnreadableException(String message) {
            super(message);
        }
    }
}
