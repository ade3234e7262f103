package io.weir.views.schema;

import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes the values of one type as JSON. It never changes once its schema is compiled, so threads may share it. */
abstract class ValueReader {
    /** Throws {@link MismatchException} if the bytes are no such value. */
    abstract void read(WireInput in, JsonOutput out, @Nullable Renaming names);

    abstract Shape shape(Expansion within);

    static ValueReader scalar(Type type, BiConsumer<WireInput, JsonOutput> read) {
        return new ValueReader() {
            @Override
            void read(WireInput in, JsonOutput out, @Nullable Renaming names) {
                read.accept(in, out);
            }

            @Override
            Shape shape(Expansion within) {
                return Shape.of(type);
            }
        };
    }

    /** Unfolds types that name each other into a tree. What holds itself, or would make the tree too deep or too large, is JSON. */
    static final class Expansion {
        private static final int MAX_FIELDS = 2000;

        private final Deque<Object> path = new ArrayDeque<>();
        private int fields;

        Shape of(Object type, Shape.Kind kind, Supplier<List<Shape>> parts) {
            if (path.contains(type)
                    || path.size() >= TypeText.MAX_NESTING - 1
                    || (fields >= MAX_FIELDS && kind == Shape.Kind.ROW)) {
                return Shape.JSON;
            }
            path.push(type);
            List<Shape> shapes = parts.get();
            path.pop();
            fields += shapes.size();
            return Shape.of(kind, shapes);
        }
    }
}
