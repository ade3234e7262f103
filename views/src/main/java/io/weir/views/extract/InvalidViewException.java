package io.weir.views.extract;

import io.weir.views.json.MismatchException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A view that cannot be compiled. It names the key at fault, so that the reader of its file can add the line. */
public final class InvalidViewException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final @Nullable String column;
    private final String key;

    InvalidViewException(@Nullable String column, String key, @Nullable String problem) {
        super(problem);
        this.column = column;
        this.key = key;
    }

    /** Null if the key is one of the view's own. */
    public @Nullable String column() {
        return column;
    }

    public String key() {
        return key;
    }

    /** Runs a step that throws {@link IllegalArgumentException} for a mistake under this key. */
    static <T> T blame(@Nullable String column, String key, Supplier<T> step) {
        try {
            return step.get();
        } catch (InvalidViewException ofAnotherColumn) {
            throw ofAnotherColumn;
        } catch (IllegalArgumentException | MismatchException e) {
            throw new InvalidViewException(column, key, key + ": " + e.getMessage());
        }
    }
}
