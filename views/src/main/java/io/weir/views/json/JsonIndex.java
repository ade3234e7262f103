package io.weir.views.json;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Validates a payload in one pass, and notes where its {@link JsonProjection} values are. A value is known by a token, which is
 * a position in one reused array of ints. Of members with one name, the last counts.
 */
public final class JsonIndex {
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
    private static final int MAX_ARRAY_RECURSION = 8;
    /** A template is dropped when it has lately missed this much more often than it has fitted. */
    private static final int OUTLINE_CREDIT = 16;

    private static final int MISSES_PER_NEW_OUTLINE = 256;
    private static final byte[] EMPTY = {};

    private final CompiledProjection root;
    private final JsonScanner scanner;
    private final Unescaper unescaper = new Unescaper();
    private final Slice text = new Slice();
    private final int[] lastById;
    private final int[] bySlot;
    private byte[] bytes = EMPTY;
    private int[] jsonIndex = new int[STRIDE * 16];
    private int size;
    private int limit;
    private @Nullable ObjectTemplate outline;
    private int outlineCredit;
    private int misses;

    /** What is wanted later than this is not found. */
    public JsonIndex(JsonProjection projection, int maxDepth) {
        root = new CompiledProjection(0, "", List.of(projection));
        scanner = new JsonScanner(maxDepth);
        lastById = new int[projection.idCount() + 1];
        bySlot = new int[projection.slotCount()];
    }

    /** From now on the bare words NaN, Infinity and -Infinity are numbers. */
    public JsonIndex allowingNan() {
        scanner.allowNan();
        return this;
    }

    /** Throws {@link MismatchException} unless the bytes are exactly one JSON value in UTF-8. */
    public void read(byte[] payload, int start, int length) {
        if (bytes != payload) {
            bytes = payload;
        }
        limit = start + length;
        scanner.reset(payload, start, limit);
        if (outline != null) {
            clear();
            int end = outline.follow(this, payload, start, limit);
            if (end >= 0) {
                outlineCredit = Math.min(OUTLINE_CREDIT, outlineCredit + 1);
                scanner.end(end);
                return;
            }
            if (--outlineCredit == 0) {
                outline = null;
            }
        }
        readByGrammar(start);
    }

    private void readByGrammar(int start) {
        clear();
        scanner.end(value(scanner.blanks(start), root, 0, 0));
        // Not at the first, as many indexes read only one payload.
        if ((misses++ & (MISSES_PER_NEW_OUTLINE - 1)) == 1) {
            outline = ObjectTemplate.of(this, scanner, root, start);
            outlineCredit = OUTLINE_CREDIT;
        }
    }

    private void clear() {
        size = 0;
        Arrays.fill(bySlot, MISSING);
    }

    /** Lets go of the last payload, and of the memory that one with very many values took. */
    public void release() {
        bytes = EMPTY;
        text.release();
        scanner.reset(EMPTY, 0, 0);
        trim();
    }

    /** Gives back the memory that a payload with very many values took. */
    public void trim() {
        if (jsonIndex.length > KEPT_INTS) {
            jsonIndex = new int[KEPT_INTS];
            size = 0;
        }
    }

    /** Passes a value, and notes it, but not its name, if it has a shape. */
    int anyValue(int from, @Nullable CompiledProjection shape, int depth) {
        int start = scanner.blanks(from);
        return shape == null ? skip(start, depth) : value(start, shape, depth, 0);
    }

    void addPlain(CompiledProjection shape, int depth, int start, int end) {
        close(open(shape, depth, start, 0), end);
    }

    private int skip(int start, int depth) {
        if (scanner.at(start) != '[' || depth > MAX_ARRAY_RECURSION) {
            return scanner.value(start, depth);
        }
        scanner.checkDepth(depth + 1);
        return array(start, null, depth + 1);
    }

    /** Recurses only as deep as the shape, which no payload has a say in. */
    private int value(int start, CompiledProjection shape, int depth, int nameStart) {
        int token = open(shape, depth, start, nameStart);
        int c = scanner.at(start);
        int end;
        if (c != '{' && c != '[') {
            end = scanner.scalar(start);
            jsonIndex[token + TAG] |= c == '"' && scanner.escaped() ? ESCAPED : 0;
        } else if (shape.isLeaf()) {
            end = scanner.value(start, depth);
        } else {
            scanner.checkDepth(depth + 1);
            end = c == '{' ? object(start, shape, depth + 1) : array(start, shape.element(), depth + 1);
        }
        close(token, end);
        return end;
    }

    /** Begins a token. */
    int open(CompiledProjection shape, int depth, int start, int nameStart) {
        int token = size;
        if (token == jsonIndex.length) {
            grow();
        }
        size = token + STRIDE;
        lastById[shape.id()] = token;
        if (!shape.isLeaf() && bySlot[shape.slot()] != MISSING) {
            forgetInside(shape);
        }
        bySlot[shape.slot()] = token;
        int[] ints = jsonIndex;
        ints[token + TAG] = (shape.id() << ID_SHIFT) | (depth << DEPTH_SHIFT);
        ints[token + START] = start;
        ints[token + NAME_START] = nameStart;
        return token;
    }

    private void grow() {
        jsonIndex = Arrays.copyOf(jsonIndex, (size / STRIDE * 3 / 2) * STRIDE);
    }

    /** Of members with one name the last counts, with only what it holds itself. */
    private void forgetInside(CompiledProjection shape) {
        for (int inner : shape.innerSlots()) {
            bySlot[inner] = MISSING;
        }
    }

    void close(int token, int end) {
        jsonIndex[token + END] = end;
        jsonIndex[token + NEXT] = size;
    }

    private int object(int start, CompiledProjection shape, int depth) {
        int position = start + 1;
        for (MemberPrefix lead = shape.firstLead(); ; lead = lead.next()) {
            int nameStart;
            CompiledProjection member;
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
                member = shapeOfName(shape, nameStart, nameEnd);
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
    @Nullable
    CompiledProjection shapeOfName(CompiledProjection object, int nameStart, int nameEnd) {
        Slice name = text.set(bytes, nameStart, nameEnd);
        name = scanner.escaped() ? unescaper.decode(name) : name;
        return object.member(name.bytes(), name.start(), name.end());
    }

    private int array(int start, @Nullable CompiledProjection element, int depth) {
        int position = scanner.blanks(start + 1);
        if (scanner.at(position) == ']') {
            return position + 1;
        }
        int last = PlainScalar.last(bytes, limit);
        while (true) {
            int end = PlainScalar.end(bytes, position, last);
            if (end > limit) {
                end = anyValue(position, element, depth);
            } else if (element != null) {
                addPlain(element, depth, position, end);
            }
            position = scanner.blanks(end);
            if (scanner.at(position) == ']') {
                return position + 1;
            }
            position = scanner.comma(position, ']');
        }
    }

    /** The value at the place with this {@link JsonProjection#slot}. */
    int inSlot(int slot) {
        return bySlot[slot];
    }

    /** A missing value counts as null. */
    public JsonKind kind(int token) {
        return switch (token == MISSING ? 'n' : bytes[jsonIndex[token + START]]) {
            case '"' -> JsonKind.STRING;
            case '{' -> JsonKind.OBJECT;
            case '[' -> JsonKind.ARRAY;
            case 't', 'f' -> JsonKind.BOOLEAN;
            case 'n' -> JsonKind.NULL;
            default -> JsonKind.NUMBER;
        };
    }

    /** The array that holds the payload. */
    public byte[] bytes() {
        return bytes;
    }

    /** Where a value begins in {@link #bytes}, its quote included. */
    public int start(int token) {
        return jsonIndex[token + START];
    }

    public int end(int token) {
        return jsonIndex[token + END];
    }

    public boolean hasEscapes(int token) {
        return (jsonIndex[token + TAG] & ESCAPED) != 0;
    }

    /** A value as it was written. Like every slice from this class, it lasts until the next is asked for. */
    public Slice json(int token) {
        return text.set(bytes, jsonIndex[token + START], jsonIndex[token + END]);
    }

    /** A string's decoded content, or any other value as it was written. */
    public Slice text(int token) {
        int start = jsonIndex[token + START];
        if (bytes[start] != '"') {
            return json(token);
        }
        text.set(bytes, start + 1, jsonIndex[token + END] - 1);
        return hasEscapes(token) ? unescaper.decode(text) : text;
    }

    /** A member's decoded name. */
    public Slice name(int member) {
        int start = jsonIndex[member + NAME_START];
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

    /** The member whose name has this {@link JsonProjection#id}. Missing if the value is no object. */
    public int member(int object, int id) {
        int last = lastById[id];
        // An entry left by an earlier payload fails this test, so the entries need no clearing.
        if (object == MISSING || last <= object || last >= size || (jsonIndex[last + TAG] >>> ID_SHIFT) != id) {
            return MISSING;
        }
        int end = jsonIndex[object + NEXT];
        if (last < end
                && (jsonIndex[last + TAG] & DEPTH_MASK)
                        == (jsonIndex[object + TAG] & DEPTH_MASK) + (1 << DEPTH_SHIFT)) {
            return last;
        }
        int found = MISSING;
        for (int child = object + STRIDE; child < end; child = jsonIndex[child + NEXT]) {
            if ((jsonIndex[child + TAG] >>> ID_SHIFT) == id) {
                found = child;
            }
        }
        return found;
    }

    /** An element; from the end if the index is negative. Missing if the value is no array. */
    int element(int array, long index) {
        if (kind(array) != JsonKind.ARRAY) {
            return MISSING;
        }
        int end = jsonIndex[array + NEXT];
        long remaining = index;
        if (index < 0) {
            for (int child = array + STRIDE; child < end; child = jsonIndex[child + NEXT]) {
                remaining++;
            }
        }
        for (int child = array + STRIDE; child < end; child = jsonIndex[child + NEXT]) {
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
        for (int child = token + STRIDE; child < jsonIndex[token + NEXT]; child = jsonIndex[child + NEXT]) {
            children.add(child);
        }
        if (kind(token) == JsonKind.OBJECT && mayRepeatNames(children)) {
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
