package io.weir.views.schema;

import io.weir.lake.message.LittleEndian;
import io.weir.views.json.MismatchException;

/** A cursor over the numbers and lengths that Avro and Protobuf share. It throws {@link MismatchException} rather than pass its end. */
final class WireInput {
    byte[] bytes = {};
    int at;
    int end;

    /** Whether a reader may take the fields as they come, and throw if they are not in their schema's order. */
    boolean expectsOrder;

    WireInput set(byte[] newBytes, int start, int newEnd) {
        // To store a reference costs the collector's barrier.
        if (bytes != newBytes) {
            bytes = newBytes;
        }
        at = start;
        end = newEnd;
        return this;
    }

    boolean hasMore() {
        return at < end;
    }

    long varint() {
        if (at < end && bytes[at] >= 0) {
            return bytes[at++];
        }
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = bytes[take(1)];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new MismatchException("has a number of more than ten bytes");
    }

    long zigzag() {
        long value = varint();
        return value >>> 1 ^ -(value & 1);
    }

    int fixed32() {
        return LittleEndian.readInt(bytes, take(Integer.BYTES));
    }

    long fixed64() {
        return LittleEndian.readLong(bytes, take(Long.BYTES));
    }

    /** Passes over so many bytes, and returns where they start. */
    int take(long length) {
        if (length < 0 || length > end - at) {
            throw new MismatchException(length < 0 ? "has a negative length" : "ends too soon for its schema");
        }
        at += (int) length;
        return at - (int) length;
    }
}
