package io.weir.views.schema;

import com.google.protobuf.WireFormat;
import io.weir.views.json.MismatchException;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Where the values of each field lie in one Protobuf message. They may come in any order, and more than once. */
final class FieldPlaces {
    static final int NONE = 0;

    /** A value's start, its end, and the place of the field's next. */
    private static final int STRIDE = 3;

    private final int[] firstAndLast;
    private int[] places;
    private int used = 1;

    FieldPlaces(int fields) {
        firstAndLast = new int[2 * fields];
        places = new int[1 + STRIDE * Math.min(fields + 1, 32)];
    }

    static int tag(WireInput in) {
        long tag = in.varint();
        if (tag >>> 3 == 0 || tag >>> Integer.SIZE != 0) {
            throw new MismatchException("has a field with no valid number");
        }
        return (int) tag;
    }

    /** Passes over a value, and returns where it starts. */
    static int skip(WireInput in, int wireType) {
        int start = in.at;
        switch (wireType) {
            case WireFormat.WIRETYPE_VARINT -> in.varint();
            case WireFormat.WIRETYPE_FIXED32 -> in.take(Integer.BYTES);
            case WireFormat.WIRETYPE_FIXED64 -> in.take(Long.BYTES);
            case WireFormat.WIRETYPE_LENGTH_DELIMITED -> start = in.take(in.varint());
            default -> throw new MismatchException("has a group, or a field of no known wire type");
        }
        return start;
    }

    void add(int field, int start, int end) {
        if (used + STRIDE > places.length) {
            places = Arrays.copyOf(places, 2 * places.length);
        }
        places[used] = start;
        places[used + 1] = end;
        if (first(field) == NONE) {
            firstAndLast[2 * field] = used;
        } else {
            places[last(field) + 2] = used;
        }
        firstAndLast[2 * field + 1] = used;
        used += STRIDE;
    }

    void clear(int field) {
        firstAndLast[2 * field] = NONE;
    }

    int first(int field) {
        return firstAndLast[2 * field];
    }

    int last(int field) {
        return firstAndLast[2 * field + 1];
    }

    int next(int place) {
        return places[place + 2];
    }

    WireInput at(int place, byte[] message, WireInput in) {
        return in.set(message, places[place], places[place + 1]);
    }

    /** All the field's values as one, which is how Protobuf merges messages. */
    WireInput joined(int field, byte[] message, WireInput in, JsonOutput out) {
        if (first(field) == last(field)) {
            return at(first(field), message, in);
        }
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int place = first(field); place != NONE; place = next(place)) {
            all.write(message, places[place], places[place + 1] - places[place]);
        }
        out.spend(all.size());
        return in.set(all.toByteArray(), 0, all.size());
    }
}
