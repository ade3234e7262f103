package io.weir.sources.publish;

import io.weir.lake.message.LittleEndian;
import io.weir.lake.message.MessageSlices;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * 64 bits that tell a resend from other data under the same sequence numbers. Two CRCs with different polynomials act
 * as one of 64 bits, and the processor computes both for a tenth of what a cryptographic hash costs.
 */
final class Fingerprint {
    private final CRC32 high = new CRC32();
    private final CRC32C low = new CRC32C();
    private final byte[] sizes = new byte[3 * Integer.BYTES];

    void add(MessageSlices message) {
        LittleEndian.writeInt(sizes, 0, message.keyLength());
        LittleEndian.writeInt(sizes, Integer.BYTES, message.headersLength());
        LittleEndian.writeInt(sizes, 2 * Integer.BYTES, message.payloadLength());
        high.update(sizes);
        low.update(sizes);
        message.update(high);
        message.update(low);
    }

    long value() {
        return high.getValue() << Integer.SIZE | low.getValue();
    }
}
