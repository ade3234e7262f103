package io.weir.lake.message;

import java.util.Arrays;
import java.util.Map;

/** A message that only keeps an offset, in the place of one that is gone. It has no key, no payload, and one header. */
public final class Blank {
    /** The header's value says why the message is gone. A published message that looks the same is rejected. */
    public static final String HEADER = "weir-blank";

    private static final byte[] LOST = Headers.encode(Map.of(HEADER, "lost"));
    private static final int NAME_BYTES = Integer.BYTES + HEADER.length();
    private static final int PER_BATCH = 16 << 10;

    private Blank() {}

    /** The first blanks from one offset up to another: under a megabyte of them. */
    public static Batch batch(int partition, long from, long to, long timeMicros) {
        int count = (int) Math.min(PER_BATCH, to - from);
        BatchBuilder builder = new BatchBuilder(partition, count * (Frames.OVERHEAD + LOST.length));
        MessageSlices blank = new MessageSlices().set(null, LOST, new byte[0]);
        for (int index = 0; index < count; index++) {
            builder.add(blank);
        }
        return builder.build(from, timeMicros);
    }

    /** Whether encoded headers begin with the one that marks a blank. */
    static boolean isMarked(byte[] headers, int start, int length) {
        return length > NAME_BYTES && Arrays.equals(headers, start, start + NAME_BYTES, LOST, 0, NAME_BYTES);
    }
}
