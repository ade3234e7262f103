package io.weir.lake.message;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Map;
import java.util.function.LongPredicate;

/** A message that only keeps an offset, in the place of one that is gone. It has no key, no payload, and one header. */
public final class Blank {
    /** The header's value says why the message is gone. A published message that looks the same is rejected. */
    public static final String HEADER = "weir-blank";

    private static final byte[] LOST = Headers.encode(Map.of(HEADER, "lost"));
    private static final byte[] ERASED = Headers.encode(Map.of(HEADER, "erased"));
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

    /** The same messages, but that those of some offsets are blanks, with the times that they had. */
    public static Batch erase(Batch batch, LongPredicate offsets) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(batch.length());
        MessageSlices blank = new MessageSlices().set(null, ERASED, new byte[0]);
        for (Frames frames = batch.frames(); frames.next(); ) {
            if (offsets.test(frames.offset())) {
                Batch one = new BatchBuilder(batch.partition(), 0)
                        .add(blank)
                        .build(frames.offset(), frames.ingestedAtMicros());
                out.write(one.bytes(), one.start(), one.length());
            } else {
                out.write(frames.bytes(), frames.frameStart(), frames.frameEnd() - frames.frameStart());
            }
        }
        return new Batch(batch.partition(), batch.firstOffset(), batch.count(), out.toByteArray(), 0, out.size());
    }

    /** Whether encoded headers begin with the one that marks a blank. */
    static boolean isMarked(byte[] headers, int start, int length) {
        return length > NAME_BYTES && Arrays.equals(headers, start, start + NAME_BYTES, LOST, 0, NAME_BYTES);
    }
}
