package io.weir.lake.resend;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/**
 * Which of a producer's messages one batch held, and enough to know that batch again.
 *
 * @param count rejected messages included
 * @param fingerprint of the messages as they were sent
 * @param rejected which of them were not stored. A resend gets the same verdicts, even if the schema has changed
 * @param firstOffset where they were stored, for a producer that counts {@linkplain #BY_PARTITION by partition}; else -1
 * @param timeMicros when it was stored
 */
public record Receipt(
        String producer,
        long firstSequence,
        int count,
        long fingerprint,
        BitSet rejected,
        long firstOffset,
        long timeMicros) {
    /** What the name of a Kafka producer in one partition begins with. Its batches are stored whole or not at all. */
    public static final String BY_PARTITION = "kafka:";

    /** What the name of an {@code Idempotency-Key} begins with. */
    public static final String REQUEST = "request:";

    /** Stands for receipts that were lost at its time. Producers from before then may go on from a later number. */
    static final String LOST = "lost:";

    private static final int FIXED_BYTES = 36;

    public Receipt(String producer, long firstSequence, int count, long fingerprint, BitSet rejected, long timeMicros) {
        this(producer, firstSequence, count, fingerprint, rejected, -1, timeMicros);
    }

    public static byte[] encodedLoss(long timeMicros) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        new Receipt(LOST, 0, 0, 0, new BitSet(), timeMicros).encodeTo(out);
        return out.toByteArray();
    }

    /** Whether it belongs in a {@link KeyRun}, whose records have room for the verdicts of 64 messages. */
    public boolean isKey() {
        return producer.startsWith(REQUEST) && rejected.length() <= Long.SIZE;
    }

    public boolean isResendOf(Receipt original) {
        return firstSequence == original.firstSequence
                && count == original.count
                && fingerprint == original.fingerprint;
    }

    /** Throws an unchecked exception if the bytes are not receipts. */
    public static List<Receipt> decodeAll(byte[] encoded) {
        List<Receipt> receipts = new ArrayList<>();
        for (ByteBuffer in = LittleEndian.wrap(encoded); in.hasRemaining(); ) {
            receipts.add(decode(in));
        }
        return receipts;
    }

    public long nextSequence() {
        return firstSequence + count;
    }

    public Receipt at(long newTimeMicros) {
        return new Receipt(producer, firstSequence, count, fingerprint, rejected, firstOffset, newTimeMicros);
    }

    /** Receipts are encoded one after another, so two encodings joined are an encoding too. */
    public void encodeTo(ByteArrayOutputStream target) {
        byte[] name = producer.getBytes(UTF_8);
        byte[] bits = producer.startsWith(BY_PARTITION)
                ? LittleEndian.wrap(new byte[Long.BYTES]).putLong(firstOffset).array()
                : rejected.toByteArray();
        ByteBuffer out = LittleEndian.wrap(new byte[FIXED_BYTES + name.length + bits.length]);
        out.putInt(name.length).put(name).putLong(firstSequence).putInt(count);
        out.putLong(fingerprint).putInt(bits.length).put(bits).putLong(timeMicros);
        target.writeBytes(out.array());
    }

    static Receipt decode(ByteBuffer in) {
        String producer = new String(sized(in), UTF_8);
        long firstSequence = in.getLong();
        int count = in.getInt();
        long fingerprint = in.getLong();
        byte[] outcome = sized(in);
        return producer.startsWith(BY_PARTITION)
                ? new Receipt(
                        producer,
                        firstSequence,
                        count,
                        fingerprint,
                        new BitSet(0),
                        LittleEndian.wrap(outcome).getLong(),
                        in.getLong())
                : new Receipt(producer, firstSequence, count, fingerprint, BitSet.valueOf(outcome), in.getLong());
    }

    private static byte[] sized(ByteBuffer in) {
        int length = in.getInt();
        byte[] bytes = new byte[Objects.checkIndex(length, in.remaining() + 1)];
        in.get(bytes);
        return bytes;
    }
}
