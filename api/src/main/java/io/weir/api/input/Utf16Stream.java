package io.weir.api.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Turns UTF-16 into UTF-8. Half a character becomes a byte that UTF-8 forbids, so that its line is rejected; the JDK's
 * decoder would either stop there or change the text.
 */
final class Utf16Stream extends ChunkStream {
    private static final byte INVALID = (byte) 0xff;
    private static final int CHUNK_BYTES = 16 << 10;

    private final ByteBuffer input;
    private final ByteBuffer output = ByteBuffer.allocate(2 * CHUNK_BYTES).limit(0);
    private char highSurrogate;
    private boolean ended;

    Utf16Stream(InputStream source, ByteOrder order) {
        super(source);
        input = ByteBuffer.allocate(CHUNK_BYTES).order(order);
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        while (!output.hasRemaining()) {
            if (ended) {
                return -1;
            }
            convertChunk();
        }
        int count = Math.min(length, output.remaining());
        output.get(target, start, count);
        return count;
    }

    private void convertChunk() throws IOException {
        int count = source.read(input.array(), input.position(), input.remaining());
        output.clear();
        if (count < 0) {
            ended = true;
            if (input.position() > 0 || highSurrogate != 0) {
                output.put(INVALID);
            }
        } else {
            input.position(input.position() + count).flip();
            while (input.remaining() >= Character.BYTES) {
                convert(input.getChar());
            }
            input.compact();
        }
        output.flip();
    }

    private void convert(char unit) {
        char high = highSurrogate;
        highSurrogate = Character.isHighSurrogate(unit) ? unit : 0;
        if (Character.isSurrogatePair(high, unit)) {
            output.put(Character.toString(Character.toCodePoint(high, unit)).getBytes(UTF_8));
            return;
        }
        if (high != 0 || Character.isLowSurrogate(unit)) {
            output.put(INVALID);
        }
        if (unit < 0x80) {
            output.put((byte) unit);
        } else if (!Character.isSurrogate(unit)) {
            output.put(String.valueOf(unit).getBytes(UTF_8));
        }
    }
}
