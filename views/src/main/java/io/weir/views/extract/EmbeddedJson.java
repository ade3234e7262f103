package io.weir.views.extract;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.weir.lake.Limits;
import io.weir.views.convert.BinaryText;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Selector;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
import io.weir.views.spec.ParseSpec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;

/** Puts the JSON that strings hold in the place of those strings, so that paths go on into it. One thread uses it. */
public final class EmbeddedJson {
    /** What one message may decode to, unless its view has much more memory than the default. */
    public static final int DEFAULT_MAX_BYTES = 16 << 20;

    private static final int ZSTD_MAX_WINDOW_LOG = 25;

    private final List<Step> steps;
    private final int maxBytes;
    private final JsonIndex checker = new JsonIndex(new JsonProjection(), Limits.DEFAULTS.jsonDepth()).allowingNan();
    private int bytesLeft;

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    EmbeddedJson(List<ParseSpec> specs, long viewMemoryBytes) {
        this.steps = specs.stream().map(Step::of).toList();
        this.maxBytes = (int) Math.min(1 << 30, Math.max(DEFAULT_MAX_BYTES, viewMemoryBytes / 16));
    }

    /** Takes valid JSON and gives valid JSON, or throws {@link MismatchException}. */
    Slice expand(Slice payload) {
        bytesLeft = maxBytes;
        Slice document = payload;
        for (Step step : steps) {
            try {
                document = expand(step, document);
            } catch (MismatchException e) {
                throw new MismatchException("parse " + step.spec().path() + ": " + e.reason());
            } finally {
                step.index().release();
                checker.release();
            }
        }
        return document;
    }

    private Slice expand(Step step, Slice document) {
        JsonIndex index = step.index();
        index.read(document.bytes(), document.start(), document.length());
        Tokens found = step.selector().findAll(index, JsonIndex.ROOT);
        // Tokens ascend with the text, while a repeated name keeps the place of its first.
        int[] strings = IntStream.range(0, found.size())
                .map(found::get)
                .filter(token -> index.kind(token) == JsonKind.STRING)
                .sorted()
                .toArray();
        if (strings.length == 0) {
            return document;
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream(document.length());
        int copied = document.start();
        for (int token : strings) {
            byte[] json = decode(index.text(token), step.spec().encoding(), bytesLeft);
            bytesLeft -= json.length;
            checker.read(json, 0, json.length);
            out.write(document.bytes(), copied, index.start(token) - copied);
            out.writeBytes(json);
            copied = index.end(token);
        }
        out.write(document.bytes(), copied, document.end() - copied);
        return new Slice().set(out.toByteArray(), 0, out.size());
    }

    /** Throws {@link MismatchException} if the text is not so encoded, or if any stage gives more than {@code limit} bytes. */
    public static byte[] decode(Slice text, List<ParseSpec.Encoding> encodings, int limit) {
        byte[] bytes = within(limit, Arrays.copyOfRange(text.bytes(), text.start(), text.end()));
        for (ParseSpec.Encoding encoding : encodings) {
            bytes = encoding == ParseSpec.Encoding.BASE64
                    ? BinaryText.base64(new Slice().set(bytes, 0, bytes.length))
                    : within(limit, decompress(bytes, encoding, limit + 1));
        }
        return bytes;
    }

    private static byte[] decompress(byte[] bytes, ParseSpec.Encoding encoding, int mostBytes) {
        InputStream packed = new ByteArrayInputStream(bytes);
        try (InputStream in = encoding == ParseSpec.Encoding.GZIP
                ? new GZIPInputStream(packed)
                : new ZstdInputStreamNoFinalizer(packed).setLongMax(ZSTD_MAX_WINDOW_LOG)) {
            return in.readNBytes(mostBytes);
        } catch (IOException e) {
            throw new MismatchException("is not whole " + encoding.label() + " data"
                    + (e.getMessage() == null ? "" : ": " + e.getMessage()));
        }
    }

    private static byte[] within(int limit, byte[] bytes) {
        if (bytes.length > limit) {
            throw new MismatchException(
                    "the message decodes to too much; a view allows a sixteenth of its limits.max_memory, and at least 16 MiB");
        }
        return bytes;
    }

    private record Step(ParseSpec spec, Selector selector, JsonIndex index) {
        static Step of(ParseSpec spec) {
            JsonPath path = JsonPath.parse(spec.path());
            if (path.relative()) {
                throw new IllegalArgumentException(
                        "it comes before explode, so its path starts with $, as in $.Records[*].body");
            }
            JsonProjection projection = new JsonProjection();
            Selector selector = new Selector(path, projection);
            return new Step(spec, selector, new JsonIndex(projection, Integer.MAX_VALUE).allowingNan());
        }
    }
}
