package io.weir.api.input;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import org.apache.commons.io.input.ReaderInputStream;

/** Undoes compression and UTF-16, going by the first bytes. It reads no byte that the choice does not need. */
final class InputDecoder {
    /** Stands for half a UTF-16 character. JSON forbids it everywhere, where the usual U+FFFD would pass as text. */
    static final char SUBSTITUTE = 0x1a;

    private static final int ANY = -1;
    private static final int LONGEST_MARK = 4;

    private InputDecoder() {}

    /** @param json whether the text is JSON, in which a NUL can only be half of a UTF-16 character */
    static InputStream open(InputStream in, long maxTotalBytes, boolean json) throws IOException {
        PushbackInputStream text = new PushbackInputStream(decompress(in, maxTotalBytes), LONGEST_MARK);
        try {
            return asUtf8(text, json);
        } catch (IOException e) {
            text.close();
            throw e;
        }
    }

    static InputStream decompress(InputStream in, long maxTotalBytes) throws IOException {
        PushbackInputStream raw = new PushbackInputStream(in, LONGEST_MARK);
        InputStream plain = raw;
        // Compressed input has a bound too, because it can go on for ever and yield nothing.
        long maxCompressedBytes = Math.max(maxTotalBytes, 2 * maxTotalBytes + 1024);
        if (startsWith(raw, 0x1f, 0x8b)) {
            plain = new GzipDamageFilter(new Bounded(raw, maxCompressedBytes, maxTotalBytes));
        } else if (startsWith(raw, 0x28, 0xb5, 0x2f, 0xfd) || startsWith(raw, 0x50, 0x2a, 0x4d, 0x18)) {
            plain = new ZstdStream(new Bounded(raw, maxCompressedBytes, maxTotalBytes));
        }
        return new Bounded(plain, maxTotalBytes, maxTotalBytes);
    }

    private static InputStream asUtf8(PushbackInputStream text, boolean json) throws IOException {
        if (json && (startsWith(text, 0xff, 0xfe, 0, 0) || startsWith(text, 0, 0, 0xfe, 0xff))) {
            throw new UnsupportedInputException("found text in UTF-32; expected UTF-8 or UTF-16");
        }
        if (skip(text, 0xff, 0xfe) || (json && (startsWith(text, '{', 0, ANY, 0) || startsWith(text, '[', 0)))) {
            return transcode(text, UTF_16LE);
        }
        if (skip(text, 0xfe, 0xff) || (json && (startsWith(text, 0, '{', 0) || startsWith(text, 0, '[', 0)))) {
            return transcode(text, UTF_16BE);
        }
        skip(text, 0xef, 0xbb, 0xbf);
        return new Unbuffered(text);
    }

    private static InputStream transcode(InputStream text, Charset charset) throws IOException {
        CharsetDecoder decoder = charset.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .replaceWith(String.valueOf(SUBSTITUTE));
        return new AvailableOnly(ReaderInputStream.builder()
                .setReader(new InputStreamReader(text, decoder))
                .setCharset(UTF_8)
                .get());
    }

    private static boolean skip(PushbackInputStream in, int... mark) throws IOException {
        if (!startsWith(in, mark)) {
            return false;
        }
        in.skipNBytes(mark.length);
        return true;
    }

    private static boolean startsWith(PushbackInputStream in, int... mark) throws IOException {
        byte[] seen = new byte[mark.length];
        int count = 0;
        boolean matches = true;
        while (matches && count < mark.length) {
            int next = in.read();
            matches = next >= 0 && (next == mark[count] || mark[count] == ANY);
            if (next >= 0) {
                seen[count++] = (byte) next;
            }
        }
        in.unread(seen, 0, count);
        return matches;
    }

    /**
     * Reads the first bytes one at a time. A {@link PushbackInputStream} that is asked for more than was pushed back
     * waits for its source, though it has bytes to give.
     */
    private static final class Unbuffered extends ChunkStream {
        private int singleBytes = LONGEST_MARK;

        Unbuffered(InputStream source) {
            super(source);
        }

        @Override
        public int read(byte[] target, int start, int length) throws IOException {
            if (singleBytes > 0) {
                singleBytes--;
                return source.read(target, start, Math.min(1, length));
            }
            return source.read(target, start, length);
        }
    }

    /** Asks for no more than is ready, as a {@link ReaderInputStream} waits until it has all that was asked for. */
    private static final class AvailableOnly extends ChunkStream {
        AvailableOnly(InputStream source) {
            super(source);
        }

        @Override
        public int read(byte[] target, int start, int length) throws IOException {
            return source.read(target, start, Math.min(length, Math.max(1, source.available())));
        }
    }

    private static final class Bounded extends ChunkStream {
        private final long statedLimit;
        private long left;

        Bounded(InputStream source, long limit, long statedLimit) {
            super(source);
            this.left = limit;
            this.statedLimit = statedLimit;
        }

        @Override
        public int read(byte[] target, int start, int length) throws IOException {
            int count = source.read(target, start, length);
            left -= Math.max(0, count);
            if (left < 0) {
                throw new InputTooLargeException(statedLimit);
            }
            return count;
        }
    }
}
