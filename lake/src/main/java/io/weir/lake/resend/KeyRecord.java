package io.weir.lake.resend;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.Sha256;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;

/** The receipt of one idempotency key as a {@link KeyRun} holds it, with 128 bits of SHA-256 in the place of the key. */
record KeyRecord(long high, long low, long fingerprint, long rejected, long timeMicros, int count) {
    static final int BYTES = 48;
    static final Comparator<KeyRecord> BY_HASH =
            Comparator.comparingLong(KeyRecord::high).thenComparingLong(KeyRecord::low);

    private static final int CHECKED_BYTES = BYTES - Integer.BYTES;

    static KeyRecord of(Receipt receipt) {
        ByteBuffer hash =
                LittleEndian.wrap(Sha256.digest().digest(receipt.producer().getBytes(UTF_8)));
        long rejected = Arrays.copyOf(receipt.rejected().toLongArray(), 1)[0];
        return new KeyRecord(
                hash.getLong(), hash.getLong(), receipt.fingerprint(), rejected, receipt.timeMicros(), receipt.count());
    }

    static KeyRecord decode(String path, byte[] bytes) throws CorruptLakeException {
        if (Crc32c.of(bytes, 0, CHECKED_BYTES) != LittleEndian.readInt(bytes, CHECKED_BYTES)) {
            throw new CorruptLakeException(path, "has a key that does not match its checksum");
        }
        ByteBuffer in = LittleEndian.wrap(bytes);
        return new KeyRecord(in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getInt());
    }

    void encodeTo(ByteBuffer out) {
        int start = out.position();
        out.putLong(high)
                .putLong(low)
                .putLong(fingerprint)
                .putLong(rejected)
                .putLong(timeMicros)
                .putInt(count);
        out.putInt(Crc32c.of(out.array(), start, CHECKED_BYTES));
    }

    /** The first 32 bits of the hash, which sort as it does. */
    int tag() {
        return (int) (high >> Integer.SIZE);
    }

    Receipt toReceipt(String key) {
        return new Receipt(key, 0, count, fingerprint, BitSet.valueOf(new long[] {rejected}), timeMicros);
    }
}
