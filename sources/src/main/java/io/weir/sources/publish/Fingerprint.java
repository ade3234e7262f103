package io.weir.sources.publish;

import io.weir.lake.message.LittleEndian;
import io.weir.lake.message.MessageSlices;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * 64 bits that tell a resend from other data under the same sequence numbers. Two CRCs with different polynomials act
 * as one of 64 bits, and the processor computes both for a tenth of what a cryptographic hash costs.
 */
public final class Fingerprint {
    private static final int SIZES_BYTES = 3 * Integer.BYTES;
    private static final int MAX_GATHERED_BYTES = 16 << 10;

    private final CRC32 high = new CRC32();
    private final CRC32C low = new CRC32C();

    /** Small messages are copied together first, because a CRC reaches its speed only on long runs. */
    private byte[] gathered = new byte[0];

    private int size;

    public void add(MessageSlices message) {
        boolean small = message.size() <= MAX_GATHERED_BYTES - SIZES_BYTES;
        int needed = SIZES_BYTES + (small ? (int) message.size() : 0);
        if (gathered.length - size < needed) {
            drain();
            if (gathered.length < MAX_GATHERED_BYTES) {
                gathered = new byte[Math.min(MAX_GATHERED_BYTES, Math.max(needed, 4 * gathered.length))];
            }
        }
        LittleEndian.writeInt(gathered, size, message.keyLength());
        LittleEndian.writeInt(gathered, size + Integer.BYTES, message.headersLength());
        LittleEndian.writeInt(gathered, size + 2 * Integer.BYTES, message.payloadLength());
        size += needed;
        if (small) {
            message.copyTo(gathered, size - (int) message.size());
        } else {
            drain();
            message.update(high);
            message.update(low);
        }
    }

    private void drain() {
        high.update(gathered, 0, size);
        low.update(gathered, 0, size);
        size = 0;
    }

    public long value() {
        drain();
        return high.getValue() << Integer.SIZE | low.getValue();
    }
}
