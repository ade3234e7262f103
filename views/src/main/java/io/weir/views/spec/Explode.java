package io.weir.views.spec;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The paths whose matches give a view's rows, from the outermost. */
public record Explode(List<Level> levels) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Explode fromStored(JsonNode stored) {
        return new Explode(
                stored.isTextual()
                        ? List.of(new Level(null, stored.asText()))
                        : stored.valueStream()
                                .map(level -> new Level(
                                        level.path("as").textValue(),
                                        level.path("path").asText()))
                                .toList());
    }

    /** One plain path is stored as text, which every release reads. */
    @JsonValue
    Object stored() {
        return levels.size() == 1 && levels.get(0).as() == null ? levels.get(0).path() : levels;
    }

    /** @param as the name by which later paths reach this level's element */
    public record Level(@Nullable String as, String path) {}
}
