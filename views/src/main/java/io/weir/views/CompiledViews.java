package io.weir.views;

import io.weir.lake.topic.TopicDefinition;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonProjection;
import io.weir.views.schema.MessageIndex;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.SchemaSource;
import io.weir.views.spec.ViewSpec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A topic's views, compiled to read one JSON index. It holds nothing between batches, so a thread's segments share it. */
record CompiledViews(TopicDefinition definition, MessageIndex messages, List<Compiled> views) {

    static CompiledViews of(TopicDefinition definition, SchemaSource schemas) {
        JsonProjection payload = new JsonProjection();
        PayloadDecoder keys = new PayloadDecoder(definition, schemas);
        List<Compiled> views = new ArrayList<>();
        for (ViewSpec view : Tables.of(definition).activeViews()) {
            try {
                views.add(new Compiled(view, new ViewRows(view, payload, keys), null));
            } catch (RuntimeException e) {
                views.add(new Compiled(view, null, e));
            }
        }
        return new CompiledViews(definition, new MessageIndex(definition, schemas, payload, true), views);
    }

    /** Drops all that the last batch left. */
    void release() {
        messages.release();
        for (Compiled view : views) {
            if (view.rows() != null) {
                view.rows().reset();
            }
        }
    }

    /** Also gives up the room that batches took. */
    void shrink() {
        for (Compiled view : views) {
            if (view.rows() != null) {
                view.rows().shrink();
            }
        }
    }

    /** Has either rows, or the reason why it could not be compiled. */
    record Compiled(
            ViewSpec spec,
            @Nullable ViewRows rows,
            @Nullable RuntimeException unbuilt) {}
}
