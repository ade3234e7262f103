package io.weir.lake.resend;

/** The receipts that an owner keeps in its heap: those of producers, and of idempotency keys until their commit. */
public final class RecentReceipts {
    private final ProducerReceipts producers;
    private final ProducerReceipts keys = new ProducerReceipts();

    /** @param committed those of {@link ReceiptFiles}, among which format 1 has keys too */
    public RecentReceipts(ProducerReceipts committed) {
        this.producers = committed;
    }

    public int size() {
        return producers.size() + keys.size();
    }

    /** Those that know this producer or key, if any do. */
    public ProducerReceipts of(String producer) {
        return keys.nextSequence(producer).isPresent() ? keys : producers;
    }

    public void add(Receipt receipt) {
        (receipt.isKey() ? keys : producers).add(receipt);
    }

    public void forgetBefore(long timeMicros) {
        producers.forgetBefore(timeMicros);
        keys.forgetBefore(timeMicros);
    }

    /** The keys from before this time are in a {@link KeyIndex} now. */
    public void committedBefore(long timeMicros) {
        keys.forgetBefore(timeMicros);
    }
}
