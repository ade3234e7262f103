package io.weir.lake.message;

/** Austin Appleby's 32-bit MurmurHash2, with the seed that Kafka uses. */
final class Murmur2 {
    private static final int SEED = 0x9747b28c;
    private static final int MULTIPLIER = 0x5bd1e995;

    private Murmur2() {}

    static int hash(byte[] bytes, int start, int length) {
        int hash = SEED ^ length;
        int tail = start + (length & ~3);
        for (int at = start; at < tail; at += Integer.BYTES) {
            int word = LittleEndian.readInt(bytes, at) * MULTIPLIER;
            hash = (hash * MULTIPLIER) ^ ((word ^ (word >>> 24)) * MULTIPLIER);
        }
        if (tail < start + length) {
            for (int at = tail; at < start + length; at++) {
                hash ^= (bytes[at] & 0xff) << (8 * (at - tail));
            }
            hash *= MULTIPLIER;
        }
        hash = (hash ^ (hash >>> 13)) * MULTIPLIER;
        return hash ^ (hash >>> 15);
    }
}
