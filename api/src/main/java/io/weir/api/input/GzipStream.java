package io.weir.api.input;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Reads every member of a gzip file. The JDK's reader ends without a word if the next member has not arrived yet, or if
 * its header is damaged, which would lose messages.
 */
final class GzipStream extends ChunkStream {
    private static final int HEADER_CRC = 2;
    private static final int EXTRA = 4;
    private static final int NAME = 8;
    private static final int COMMENT = 16;

    private final Inflater inflater = new Inflater(true);
    private final CRC32 crc = new CRC32();
    private final ByteBuffer input = ByteBuffer.allocate(32 << 10).limit(0);
    private boolean inMember;

    GzipStream(InputStream source) {
        super(source);
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        while (inMember || openMember()) {
            int count;
            try {
                count = inflater.inflate(target, start, length);
            } catch (DataFormatException e) {
                throw DamagedArchiveException.unreadable("gzip", e.getMessage());
            }
            if (count > 0 || length == 0) {
                crc.update(target, start, count);
                return count;
            }
            if (inflater.finished()) {
                closeMember();
            } else if (!hasInput()) {
                throw DamagedArchiveException.cutOff("gzip");
            }
        }
        return -1;
    }

    private boolean openMember() throws IOException {
        // Tape-style tools pad an archive with zeros.
        while (hasInput() && input.get(input.position()) == 0) {
            input.get();
        }
        if (!hasInput()) {
            return false;
        }
        if (number(1) != 0x1f || number(2) != 0x088b) {
            throw DamagedArchiveException.unreadable("gzip", "what follows is not gzip");
        }
        long flags = number(1);
        skipBytes(6);
        if ((flags & EXTRA) != 0) {
            skipBytes(number(2));
        }
        for (int texts = Long.bitCount(flags & (NAME | COMMENT)); texts > 0; ) {
            texts -= number(1) == 0 ? 1 : 0;
        }
        skipBytes((flags & HEADER_CRC) != 0 ? 2 : 0);
        crc.reset();
        inflater.reset();
        inflater.setInput(input);
        inMember = true;
        return true;
    }

    private void closeMember() throws IOException {
        if (number(4) != crc.getValue() || number(4) != (inflater.getBytesWritten() & 0xffffffffL)) {
            throw DamagedArchiveException.unreadable(
                    "gzip", "its checksum is wrong, so earlier lines may be damaged too");
        }
        inMember = false;
    }

    private void skipBytes(long count) throws IOException {
        for (long i = 0; i < count; i++) {
            number(1);
        }
    }

    private long number(int size) throws IOException {
        long value = 0;
        for (int i = 0; i < size; i++) {
            if (!hasInput()) {
                throw DamagedArchiveException.cutOff("gzip");
            }
            value |= (input.get() & 0xffL) << (8 * i);
        }
        return value;
    }

    private boolean hasInput() throws IOException {
        if (!input.hasRemaining()) {
            input.position(0).limit(Math.max(0, source.read(input.array())));
        }
        return input.hasRemaining();
    }

    @Override
    public void close() throws IOException {
        inflater.end();
        super.close();
    }
}
