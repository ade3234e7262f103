package io.weir.lake.resend;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * Which of a producer's messages one batch held, and enough to know that batch again.
 *
 * @param count rejected messages included
 * @param fingerprint of the messages as they were sent
 * @param rejected which of them were not stored. A resend gets the same verdicts, even if the schema has changed
 * @param timeMicros when it was stored
 */
public record Receipt(
        String producer, long firstSequence, int count, long fingerprint, BitSet rejected, long timeMicros) {
    private static final int FIXED_BYTES = 36;

    public long nextSequence() {
        return firstSequence + count;
    }

    public Receipt at(long newTimeMicros) {
        return new Receipt(producer, firstSequence, count, fingerprint, rejected, newTimeMicros);
    }

    /** Receipts are encoded one after another, so two encodings joined are an encoding too. */
    public void encodeTo(ByteArrayOutputStream target) {
        byte[] name = producer.getBytes(UTF_8);
        byte[] bits = rejected.toByteArray();
        ByteBuffer out = LittleEndian.wrap(new byte[FIXED_BYTES + name.length + bits.length]);
        out.putInt(name.length).put(name).putLong(firstSequence).putInt(count);
        out.putLong(fingerprint).putInt(bits.length).put(bits).putLong(timeMicros);
        target.writeBytes(out.array());
    }

    static Receipt decode(ByteBuffer in) {
        return new Receipt(
                new String(sized(in), UTF_8),
                in.getLong(),
                in.getInt(),
                in.getLong(),
                BitSet.valueOf(sized(in)),
                in.getLong());
    }

    private static byte[] sized(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
