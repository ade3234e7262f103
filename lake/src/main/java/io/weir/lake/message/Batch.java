package io.weir.lake.message;

import java.util.Arrays;

/**
 * Framed messages of one partition with consecutive offsets, as a slice of an array that nobody changes.
 *
 * @param start where the first frame begins in {@code bytes}
 * @param length the size of all the frames
 */
public record Batch(int partition, long firstOffset, int count, byte[] bytes, int start, int length) {
    public long nextOffset() {
        return firstOffset + count;
    }

    /** The same messages in an array of their own, which keeps no larger one in memory. */
    public Batch copy() {
        return length == bytes.length
                ? this
                : new Batch(partition, firstOffset, count, Arrays.copyOfRange(bytes, start, start + length), 0, length);
    }

    /** The messages from an offset on. */
    public Batch from(long offset) {
        Frames frames = frames();
        int skipped = 0;
        int at = start;
        for (; firstOffset + skipped < offset && frames.next(); skipped++) {
            at = frames.frameEnd();
        }
        return new Batch(partition, firstOffset + skipped, count - skipped, bytes, at, start + length - at);
    }

    /** The messages before an offset. */
    public Batch before(long offset) {
        if (offset >= nextOffset()) {
            return this;
        }
        Batch rest = from(offset);
        return new Batch(partition, firstOffset, count - rest.count, bytes, start, length - rest.length);
    }

    /** The first messages, whose frames fit in so many bytes. */
    public Batch upTo(long maxBytes, boolean atLeastOne) {
        if (length <= maxBytes) {
            return this;
        }
        int taken = 0;
        int end = start;
        for (Frames frames = frames();
                frames.next() && (frames.frameEnd() - start <= maxBytes || (atLeastOne && taken == 0));
                taken++) {
            end = frames.frameEnd();
        }
        return new Batch(partition, firstOffset, taken, bytes, start, end - start);
    }

    public long ingestedAtMicros(long offset) {
        Frames frames = from(offset).frames();
        frames.next();
        return frames.ingestedAtMicros();
    }

    /** The first offset that was ingested at or after a time, or else the one after the batch. */
    public long firstAt(long timeMicros) {
        for (Frames frames = frames(); frames.next(); ) {
            if (frames.ingestedAtMicros() >= timeMicros) {
                return frames.offset();
            }
        }
        return nextOffset();
    }

    public int blanks() {
        int blanks = 0;
        for (Frames frames = frames(); frames.next(); ) {
            blanks += frames.isBlank() ? 1 : 0;
        }
        return blanks;
    }

    /** A cursor that stands before the first message. */
    public Frames frames() {
        return new Frames(bytes, start, length);
    }
}
