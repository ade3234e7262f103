package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.spec.ViewSpec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a topic's payloads as JSON, which is all that paths, keys and views know. What it returns is valid until its next call, and
 * it throws {@link MismatchException} for what is no payload of the topic. One thread uses it.
 */
public final class PayloadDecoder {
    /** A zero, and the schema's id. */
    public static final int FRAME_BYTES = 5;

    private static final int MAX_SCHEMAS = 1000;
    private static final int MAX_INDEXES = 32;

    /** An id may be given out after a key has looked as if it had it. */
    private static final Duration UNKNOWN_FOR = Duration.ofMinutes(1);

    private static final List<Integer> FIRST = List.of(0);

    private final PayloadFormat format;
    private final SchemaSource source;
    private final List<PayloadType> bare;
    private final Map<Integer, PayloadSchema> schemas = new HashMap<>();
    private final Cache<Integer, Boolean> unknownKeys = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(MAX_SCHEMAS)
            .expireAfterWrite(UNKNOWN_FOR)
            .build();
    private final Map<PayloadType, Optional<Renaming>> renamings = new HashMap<>();
    private final WireInput in = new WireInput();
    private final JsonOutput out = new JsonOutput();
    private final Slice json = new Slice();
    private int lastId;
    private @Nullable PayloadSchema lastSchema;
    private @Nullable PayloadType type;

    public PayloadDecoder(TopicDefinition topic, SchemaSource source) {
        this.format = topic.payloadFormat();
        this.source = source;
        this.bare = Objects.requireNonNullElse(topic.inputOrDefault().schemas(), List.<SchemaText>of()).stream()
                .map(text -> PayloadSchema.cached(text).type())
                .toList();
    }

    public static boolean isFramed(byte[] bytes, int start, int length) {
        return length >= FRAME_BYTES && bytes[start] == 0;
    }

    public static byte[] framed(int id, byte[] value) {
        return ByteBuffer.allocate(FRAME_BYTES + value.length)
                .put((byte) 0)
                .putInt(id)
                .put(value)
                .array();
    }

    private static int idAt(byte[] bytes, int start) {
        return Integer.reverseBytes(LittleEndian.readInt(bytes, start + 1));
    }

    boolean needsSchema() {
        return format.needsSchema();
    }

    /** How many schemas its bare payloads have had. None if they are framed, or JSON. */
    public int bareSchemas() {
        return bare.size();
    }

    /** @param number which of the schemas a bare payload has, from 1 */
    public Slice decode(byte[] bytes, int start, int length, long number) {
        if (format.needsSchema()) {
            return write(open(bytes, start, length, number), null, false);
        }
        return json.set(bytes, isFramed(bytes, start, length) ? start + FRAME_BYTES : start, start + length);
    }

    /**
     * As {@link #decode}, for a payload that is not stored yet: its id must be known even if it is JSON, and its source hears of it.
     *
     * @param wanted if given, the result may lack the rest
     */
    public Slice check(byte[] bytes, int start, int length, long number, @Nullable Excerpt wanted) {
        Slice decoded;
        try {
            decoded = wanted != null && format.needsSchema()
                    ? write(open(bytes, start, length, number), null, false, wanted)
                    : decode(bytes, start, length, number);
        } catch (MismatchException e) {
            throw new MismatchException(
                    e.reason() + likelyMistake(new String(bytes, start, Math.min(length, FRAME_BYTES), ISO_8859_1)));
        }
        if (format.needsSchema() && bare.isEmpty()) {
            source.admit(requireNonNull(type));
        } else if (format.isText() && isFramed(bytes, start, length)) {
            schemaOf(idAt(bytes, start));
        }
        return decoded;
    }

    private String likelyMistake(String start) {
        if (start.startsWith("Obj\1")) {
            return "; it is a container file, so send it with weir publish";
        }
        if (start.startsWith("\0\0") && !bare.isEmpty()) {
            return "; it looks framed, and a topic with a schema_file takes bare payloads";
        }
        return start.startsWith("{") ? "; it looks like JSON" : "";
    }

    /** Finds a payload's type, and stands at its value. */
    public PayloadType open(byte[] bytes, int start, int length, long number) {
        if (!bare.isEmpty()) {
            if (number < 1 || number > bare.size()) {
                throw new MismatchException("names schema " + number + ", and the topic has had " + bare.size());
            }
            in.set(bytes, start, start + length);
            type = bare.get((int) number - 1);
        } else if (isFramed(bytes, start, length)) {
            type = typeIn(schemaOf(idAt(bytes, start)), in.set(bytes, start + FRAME_BYTES, start + length));
        } else {
            throw new MismatchException("is not framed " + format.label()
                    + ": it must start with a zero byte and its schema's id, unless the topic has a schema_file");
        }
        return type;
    }

    private PayloadSchema schemaOf(int id) {
        if (lastSchema == null || id != lastId) {
            PayloadSchema schema = find(id, false)
                    .orElseThrow(
                            () -> new MismatchException("names schema " + id + ", which the registry does not have"));
            if (!schema.isOf(format)) {
                throw new MismatchException("names schema " + id + ", which is "
                        + schema.source().language() + ", and the topic has format " + format.label());
            }
            lastSchema = schema;
            lastId = id;
        }
        return lastSchema;
    }

    private Optional<PayloadSchema> find(int id, boolean forKey) {
        if (schemas.size() > MAX_SCHEMAS) {
            schemas.clear();
        }
        return Optional.ofNullable(schemas.computeIfAbsent(
                id, unknown -> (forKey ? source.findForKey(id) : source.find(id)).orElse(null)));
    }

    private static PayloadType typeIn(PayloadSchema schema, WireInput in) {
        long count = schema instanceof ProtobufSchema ? in.zigzag() : 0;
        if (count < 0 || count > MAX_INDEXES) {
            throw new MismatchException("has " + count + " message indexes");
        }
        return schema.type(
                count == 0
                        ? FIRST
                        : LongStream.range(0, count)
                                .mapToObj(each -> Ints.saturatedCast(in.zigzag()))
                                .toList());
    }

    /** It remembers its answers, so the view and {@code whole} must always be the same. See {@link RecordColumns#renaming}. */
    @Nullable
    Renaming renaming(ViewSpec records, PayloadType opened, boolean whole) {
        if (renamings.size() > MAX_SCHEMAS) {
            renamings.clear();
        }
        return renamings
                .computeIfAbsent(opened, known -> Optional.ofNullable(RecordColumns.renaming(records, known, whole)))
                .orElse(null);
    }

    /** As {@link #decode}, with the names that the automatic {@code records} has for its fields. Null if those are their own. */
    public @Nullable Slice decodeRenamed(ViewSpec records, byte[] bytes, int start, int length, long number) {
        PayloadType opened = open(bytes, start, length, number);
        Renaming names = renaming(records, opened, false);
        return names == null ? null : write(opened, names, true);
    }

    /** The value that {@link #open} stands at, and if asked, as a row also where it is no record. */
    Slice write(PayloadType opened, @Nullable Renaming names, boolean asRow) {
        return write(opened, names, asRow, null);
    }

    /** It takes short cuts first. Only a reading with none may refuse the payload. */
    private Slice write(PayloadType opened, @Nullable Renaming names, boolean asRow, @Nullable Excerpt wanted) {
        byte[] bytes = in.bytes;
        int start = in.at;
        int end = in.end;
        try {
            in.expectsOrder = true;
            out.begin(end - start, wanted);
            return writeValue(opened, names, asRow);
        } catch (MismatchException doubt) {
            in.set(bytes, start, end).expectsOrder = false;
            out.begin(end - start);
            return writeValue(opened, names, asRow);
        }
    }

    private Slice writeValue(PayloadType opened, @Nullable Renaming names, boolean asRow) {
        boolean wrapped = asRow && !opened.isRecord;
        if (wrapped) {
            out.open('{');
            out.raw(Renaming.label(names, 0, JsonOutput.label(PayloadType.VALUE)));
        }
        try {
            opened.reader.read(in, out, wrapped ? Renaming.inner(names, 0) : names);
        } catch (MismatchException e) {
            throw new MismatchException("does not match its schema: "
                    + (e.field().isEmpty()
                            ? "it"
                            : MismatchException.excerpt(e.field().substring(1))) + " " + e.reason());
        }
        if (opened.endsItself && in.hasMore()) {
            throw new MismatchException("does not match its schema: it has " + (in.end - in.at) + " bytes too many");
        }
        if (wrapped) {
            out.close('}');
        }
        return out.finish(json);
    }

    /** A key as JSON, or null unless it is framed with a schema that it matches. Any other key is only bytes. */
    public @Nullable Slice decodeKey(byte[] bytes, int start, int length) {
        // Few binary keys start with two zeros, so few cost a look for their id.
        int id = isFramed(bytes, start, length) && bytes[start + 1] == 0 ? idAt(bytes, start) : 0;
        if (id == 0 || unknownKeys.getIfPresent(id) != null) {
            return null;
        }
        try {
            PayloadSchema schema = find(id, true).orElse(null);
            if (schema == null) {
                unknownKeys.put(id, true);
                return null;
            }
            in.set(bytes, start + FRAME_BYTES, start + length);
            if (schema instanceof JsonSchema) {
                new JsonIndex(new JsonProjection(), JsonOutput.MAX_DEPTH).read(bytes, in.at, in.end - in.at);
                return json.set(bytes, in.at, in.end);
            }
            return write(typeIn(schema, in), null, false);
        } catch (MismatchException notFramed) {
            return null;
        }
    }

    /** A framed key as people name it: a string's text, and else its JSON. Null for any other key. */
    public @Nullable Slice keyText(byte[] bytes, int start, int length) {
        Slice key = decodeKey(bytes, start, length);
        if (key == null || key.bytes()[key.start()] != '"') {
            return key;
        }
        JsonIndex index = new JsonIndex(new JsonProjection(), 1);
        index.read(key.bytes(), key.start(), key.length());
        return index.text(JsonIndex.ROOT);
    }

    /** Lets go of the last payload. */
    public void release() {
        in.set(new byte[0], 0, 0);
        json.release();
        out.trim();
    }
}
