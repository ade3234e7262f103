package io.weir.views.json;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A valid object with its values cut out. The messages of a topic mostly differ only in their values, and one that has
 * the same text between them is read in a single flat loop, at half the cost of following the grammar.
 */
final class ObjectTemplate {
    private static final int MAX_STEPS = 512;
    private static final int MAX_DEPTH = 8;

    /** What follows a step's text. */
    private enum Then {
        MORE_TEXT,
        VALUE,
        OBJECT_START,
        OBJECT_END
    }

    private final Step[] steps;

    private ObjectTemplate(List<Step> steps) {
        this.steps = steps.toArray(Step[]::new);
    }

    /** That of the payload that the index has just read, if it has a useful one. */
    static @Nullable ObjectTemplate of(JsonIndex jsonIndex, JsonScanner scanner, CompiledProjection root, int start) {
        if (jsonIndex.kind(JsonIndex.ROOT) != JsonKind.OBJECT || root.element() != null) {
            return null;
        }
        Tracer tracer = new Tracer(jsonIndex, scanner, start);
        tracer.object(jsonIndex.start(JsonIndex.ROOT), root, 0);
        return tracer.steps.size() > MAX_STEPS ? null : new ObjectTemplate(tracer.steps);
    }

    /**
     * Puts a payload's values on the index, and returns the end of its object, or -1 if the text between them differs.
     * Up to a bad value all was valid, so that throws what it would have thrown anyway.
     */
    int follow(JsonIndex jsonIndex, byte[] bytes, int start, int limit) {
        int last = PlainScalar.last(bytes, limit);
        int position = start;
        for (Step step : steps) {
            if (!step.matches(bytes, position, limit)) {
                return -1;
            }
            position += step.length();
            CompiledProjection shape = step.shape;
            if (step.then == Then.VALUE) {
                int end = PlainScalar.end(bytes, position, last);
                if (end > limit) {
                    end = jsonIndex.anyValue(position, shape, step.depth);
                } else if (shape != null) {
                    jsonIndex.addPlain(shape, step.depth, position, end);
                }
                position = end;
            } else if (shape != null && step.then == Then.OBJECT_START) {
                jsonIndex.open(shape, step.depth, position, 0);
            } else if (shape != null) {
                jsonIndex.close(jsonIndex.inSlot(shape.slot()), position);
            }
        }
        return position;
    }

    private static final class Step extends ValidatedText {
        final Then then;
        final @Nullable CompiledProjection shape;
        final int depth;

        Step(Then then, @Nullable CompiledProjection shape, int depth) {
            this.then = then;
            this.shape = shape;
            this.depth = depth;
        }
    }

    /** Walks a payload that is known to be valid, until it has too many steps. */
    private static final class Tracer {
        private final JsonIndex jsonIndex;
        private final JsonScanner scanner;
        private final List<Step> steps = new ArrayList<>();
        private int textStart;

        Tracer(JsonIndex jsonIndex, JsonScanner scanner, int start) {
            this.jsonIndex = jsonIndex;
            this.scanner = scanner;
            this.textStart = start;
        }

        int object(int start, @Nullable CompiledProjection shape, int depth) {
            if (shape != null) {
                step(start, Then.OBJECT_START, shape, depth);
            }
            int position = scanner.blanks(start + 1);
            while (scanner.at(position) == '"' && steps.size() <= MAX_STEPS) {
                int nameEnd = scanner.name(position);
                CompiledProjection member =
                        shape == null ? null : jsonIndex.shapeOfName(shape, position + 1, nameEnd - 1);
                position = scanner.blanks(member(scanner.colon(nameEnd), member, depth + 1));
                position = scanner.at(position) == ',' ? scanner.blanks(position + 1) : position;
            }
            if (shape != null) {
                step(position + 1, Then.OBJECT_END, shape, depth);
            }
            return position + 1;
        }

        private int member(int start, @Nullable CompiledProjection shape, int depth) {
            boolean byNames = shape == null || (!shape.isLeaf() && shape.element() == null);
            if (scanner.at(start) == '{' && byNames && depth < MAX_DEPTH) {
                return object(start, shape, depth);
            }
            step(start, Then.VALUE, shape, depth);
            textStart = scanner.value(start, depth);
            return textStart;
        }

        private void step(int textEnd, Then then, @Nullable CompiledProjection shape, int depth) {
            while (steps.size() <= MAX_STEPS) {
                boolean last = textEnd - textStart <= ValidatedText.MAX_BYTES;
                Step step = last ? new Step(then, shape, depth) : new Step(Then.MORE_TEXT, null, depth);
                step.remember(jsonIndex.bytes(), textStart, last ? textEnd : textStart + ValidatedText.MAX_BYTES);
                steps.add(step);
                textStart += step.length();
                if (last) {
                    return;
                }
            }
        }
    }
}
