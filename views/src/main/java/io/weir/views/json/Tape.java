package io.weir.views.json;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Validates a payload in one pass, and notes where its {@link Wanted} values are. A value is known by a token, which is
 * a position in one reused array of ints. Of members with one name, the last counts.
 */
public final class Tape {
    /** The token of the whole payload. */
    public static final int ROOT = 0;

    /** In place of a token, for a value that is not there. */
    public static final int MISSING = -1;

    private static final int TAG = 0;
    private static final int START = 1;
    private static final int END = 2;
    private static final int NEXT = 3;
    private static final int NAME_START = 4;
    private static final int STRIDE = 5;

    // A tag holds, from its lowest bit: whether a string has escapes, the depth, and the id of the member's name.
    private static final int ESCAPED = 1;
    private static final int DEPTH_SHIFT = 1;
    private static final int DEPTH_MASK = 0xFF << DEPTH_SHIFT;
    private static final int ID_SHIFT = 9;

    private static final int KEPT_INTS = STRIDE << 12;
    private static final int FEW_MEMBERS = 16;
    private static final byte[] EMPTY = {};

    private final Shape root;
    private final JsonScanner scanner;
    private final Unescaper unescaper = new Unescaper();
    private final Slice text = new Slice();
    private final int[] lastById;
    private byte[] bytes = EMPTY;
    private int[] tape = new int[STRIDE * 16];
    private int size;
    private int limit;

    /** What is wanted later than this is not found. */
    public Tape(Wanted wanted, int maxDepth) {
        root = new Shape(0, "", List.of(wanted));
        scanner = new JsonScanner(maxDepth);
        lastById = new int[wanted.idCount() + 1];
    }

    /** Throws {@link Mismatch} unless the bytes are exactly one JSON value in UTF-8. */
    public void read(byte[] payload, int start, int length) {
        if (bytes != payload) {
            bytes = payload;
        }
        size = 0;
        limit = start + length;
        scanner.reset(payload, start, limit);
        scanner.end(value(scanner.blanks(start), root, 0, 0));
    }

    /** Gives back the memory that a payload with very many values took. */
    public void trim() {
        if (tape.length > KEPT_INTS) {
            tape = new int[KEPT_INTS];
            size = 0;
        }
    }

    /** Recurses only as deep as the shape, which no payload has a say in. */
    private int value(int start, Shape shape, int depth, int nameStart) {
        int token = size;
        if (token == tape.length) {
            tape = Arrays.copyOf(tape, (token / STRIDE * 3 / 2) * STRIDE);
        }
        size += STRIDE;
        lastById[shape.id()] = token;
        int tag = (shape.id() << ID_SHIFT) | (depth << DEPTH_SHIFT);
        int c = scanner.at(start);
        int end;
        if (c != '{' && c != '[') {
            end = scanner.scalar(start);
            tag |= c == '"' && scanner.escaped() ? ESCAPED : 0;
        } else if (shape.isLeaf()) {
            end = scanner.value(start, depth);
        } else {
            scanner.checkDepth(depth + 1);
            end = c == '{' ? object(start, shape, depth + 1) : array(start, shape.element(), depth + 1);
        }
        int[] ints = tape;
        ints[token + TAG] = tag;
        ints[token + START] = start;
        ints[token + END] = end;
        ints[token + NEXT] = size;
        ints[token + NAME_START] = nameStart;
        return end;
    }

    private int object(int start, Shape shape, int depth) {
        int position = start + 1;
        for (Lead lead = shape.firstLead(); ; lead = lead.next()) {
            int nameStart;
            Shape member;
            if (lead.matches(bytes, position, limit)) {
                nameStart = position + lead.nameOffset();
                member = lead.member();
                position = scanner.blanks(position + lead.length());
            } else {
                int next = scanner.blanks(position);
                if (scanner.at(next) == '}') {
                    return next + 1;
                }
                nameStart = 1 + (position == start + 1 ? next : scanner.comma(next, '}'));
                int nameEnd = scanner.name(nameStart - 1) - 1;
                member = member(shape, nameStart, nameEnd);
                int value = scanner.colon(nameEnd + 1);
                lead.learn(bytes, position, nameStart, value, member);
                position = value;
            }
            if (member != null) {
                position = value(position, member, depth, nameStart);
            } else {
                position = scanner.at(position) == '"' ? scanner.string(position) : scanner.value(position, depth);
            }
        }
    }

    /** Takes the name that the scanner has just passed. */
    private @Nullable Shape member(Shape shape, int nameStart, int nameEnd) {
        Slice name = text.set(bytes, nameStart, nameEnd);
        name = scanner.escaped() ? unescaper.decode(name) : name;
        return shape.member(name.bytes(), name.start(), name.end());
    }

    private int array(int start, @Nullable Shape element, int depth) {
        if (element == null) {
            return scanner.value(start, depth - 1);
        }
        int position = scanner.blanks(start + 1);
        if (scanner.at(position) == ']') {
            return position + 1;
        }
        while (true) {
            position = scanner.blanks(value(position, element, depth, 0));
            if (scanner.at(position) == ']') {
                return position + 1;
            }
            position = scanner.comma(position, ']');
        }
    }

    /** A missing value counts as null. */
    public Kind kind(int token) {
        return switch (token == MISSING ? 'n' : bytes[tape[token + START]]) {
            case '"' -> Kind.STRING;
            case '{' -> Kind.OBJECT;
            case '[' -> Kind.ARRAY;
            case 't', 'f' -> Kind.BOOLEAN;
            case 'n' -> Kind.NULL;
            default -> Kind.NUMBER;
        };
    }

    /** The array that holds the payload. */
    public byte[] bytes() {
        return bytes;
    }

    /** Where a value begins in {@link #bytes}, its quote included. */
    public int start(int token) {
        return tape[token + START];
    }

    public int end(int token) {
        return tape[token + END];
    }

    public boolean hasEscapes(int token) {
        return (tape[token + TAG] & ESCAPED) != 0;
    }

    /** A value as it was written. Like every slice from this class, it lasts until the next is asked for. */
    public Slice json(int token) {
        return text.set(bytes, tape[token + START], tape[token + END]);
    }

    /** A string's decoded content, or any other value as it was written. */
    public Slice text(int token) {
        int start = tape[token + START];
        if (bytes[start] != '"') {
            return json(token);
        }
        text.set(bytes, start + 1, tape[token + END] - 1);
        return hasEscapes(token) ? unescaper.decode(text) : text;
    }

    /** A member's decoded name. */
    public Slice name(int member) {
        int start = tape[member + NAME_START];
        int end = start;
        boolean escaped = false;
        for (; bytes[end] != '"'; end++) {
            if (bytes[end] == '\\') {
                escaped = true;
                end++;
            }
        }
        text.set(bytes, start, end);
        return escaped ? unescaper.decode(text) : text;
    }

    /** The member whose name has this {@link Wanted#id}. Missing if the value is no object. */
    public int member(int object, int id) {
        int last = lastById[id];
        // An entry left by an earlier payload fails this test, so the entries need no clearing.
        if (object == MISSING || last <= object || last >= size || (tape[last + TAG] >>> ID_SHIFT) != id) {
            return MISSING;
        }
        int end = tape[object + NEXT];
        if (last < end && (tape[last + TAG] & DEPTH_MASK) == (tape[object + TAG] & DEPTH_MASK) + (1 << DEPTH_SHIFT)) {
            return last;
        }
        int found = MISSING;
        for (int child = object + STRIDE; child < end; child = tape[child + NEXT]) {
            if ((tape[child + TAG] >>> ID_SHIFT) == id) {
                found = child;
            }
        }
        return found;
    }

    /** An element; from the end if the index is negative. Missing if the value is no array. */
    int element(int array, long index) {
        if (kind(array) != Kind.ARRAY) {
            return MISSING;
        }
        int end = tape[array + NEXT];
        long remaining = index;
        if (index < 0) {
            for (int child = array + STRIDE; child < end; child = tape[child + NEXT]) {
                remaining++;
            }
        }
        for (int child = array + STRIDE; child < end; child = tape[child + NEXT]) {
            if (remaining-- == 0) {
                return child;
            }
        }
        return MISSING;
    }

    /** Fills the list with an array's elements, or with an object's members, one for each name. */
    public void children(int token, Tokens children) {
        children.clear();
        if (token == MISSING) {
            return;
        }
        for (int child = token + STRIDE; child < tape[token + NEXT]; child = tape[child + NEXT]) {
            children.add(child);
        }
        if (kind(token) == Kind.OBJECT && mayRepeatNames(children)) {
            Map<String, Integer> byName = new LinkedHashMap<>();
            for (int index = 0; index < children.size(); index++) {
                byName.put(name(children.get(index)).toString(), children.get(index));
            }
            children.clear();
            byName.values().forEach(children::add);
        }
    }

    /** Spares most small objects a map of their names: names whose hashes differ are different. */
    private boolean mayRepeatNames(Tokens members) {
        if (members.size() > FEW_MEMBERS) {
            return true;
        }
        long seenLow = 0;
        long seenHigh = 0;
        for (int index = 0; index < members.size(); index++) {
            Slice name = name(members.get(index));
            int hash = 0;
            for (int at = name.start(); at < name.end(); at++) {
                hash = (hash + name.bytes()[at]) * 0x9E3779B9;
            }
            long low = 1L << (hash >>> 26);
            long high = 1L << ((hash >>> 20) & 63);
            if ((seenLow & low) != 0 && (seenHigh & high) != 0) {
                return true;
            }
            seenLow |= low;
            seenHigh |= high;
        }
        return false;
    }
}
