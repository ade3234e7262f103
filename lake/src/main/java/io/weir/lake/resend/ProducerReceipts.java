package io.weir.lake.resend;

import io.weir.lake.message.LittleEndian;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The latest receipts of each producer of one topic. Not safe for many threads. */
public final class ProducerReceipts {
    /** How many receipts of a producer are kept, and so how many batches it may have unacknowledged. */
    public static final int WINDOW = 32;

    /** Kafka's clients have no more than this in flight for a partition. */
    private static final int PARTITION_WINDOW = 5;

    /** In order of last use, so that the ones to forget come first. */
    private final Map<String, Deque<Receipt>> receipts = new LinkedHashMap<>();

    public int size() {
        return receipts.size();
    }

    /** Nothing for a producer that is new or forgotten. */
    public OptionalLong nextSequence(String producer) {
        Deque<Receipt> known = receipts.get(producer);
        return known == null
                ? OptionalLong.empty()
                : OptionalLong.of(known.getLast().nextSequence());
    }

    /** The receipt of the same batch, if that was stored before. */
    public Optional<Receipt> original(Receipt resend) {
        Deque<Receipt> known = receipts.get(resend.producer());
        return (known == null ? Stream.<Receipt>empty() : known.stream())
                .filter(resend::isResendOf)
                .findAny();
    }

    /** Whether the producer may have stored more than is known, because receipts have been lost since its last. */
    public boolean mayBeBehind(String producer) {
        Deque<Receipt> loss = receipts.get(Receipt.LOST);
        Deque<Receipt> known = receipts.get(producer);
        return loss != null
                && known != null
                && known.getLast().timeMicros() <= loss.getLast().timeMicros();
    }

    public void add(Receipt receipt) {
        Deque<Receipt> known = receipts.remove(receipt.producer());
        // A break in the sequence means that the producer was forgotten in between.
        if (known == null || known.getLast().nextSequence() != receipt.firstSequence()) {
            known = new ArrayDeque<>(1);
        } else if (known.size() == (receipt.producer().startsWith(Receipt.BY_PARTITION) ? PARTITION_WINDOW : WINDOW)) {
            known.removeFirst();
        }
        known.addLast(receipt);
        receipts.put(receipt.producer(), known);
    }

    public void addAll(byte[] encoded) {
        for (ByteBuffer in = LittleEndian.wrap(encoded); in.hasRemaining(); ) {
            add(Receipt.decode(in));
        }
    }

    /** Forgets the producers that have stored nothing since then. */
    public void forgetBefore(long timeMicros) {
        Iterator<Deque<Receipt>> oldestFirst = receipts.values().iterator();
        while (oldestFirst.hasNext() && oldestFirst.next().getLast().timeMicros() < timeMicros) {
            oldestFirst.remove();
        }
    }

    public byte[] encode() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        receipts.values().forEach(known -> known.forEach(receipt -> receipt.encodeTo(out)));
        return out.toByteArray();
    }
}
