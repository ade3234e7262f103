package io.weir.cli;

import io.weir.job.config.Config;
import io.weir.lake.store.Store;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.registry.Registries;
import io.weir.views.DryRun;
import io.weir.views.Tables;
import io.weir.views.json.MismatchException;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.SchemaSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A dry run that begins at its first message, whose schema gives {@code records} its columns. */
final class SampleRun implements SchemaSource {
    /** For the schema of an Avro file, which is registered nowhere. */
    private static final int FILES_OWN = Integer.MAX_VALUE;

    private final Config config;
    private final TopicDefinition topic;
    private final int shown;
    private @Nullable PayloadSchema filesOwn;
    private @Nullable DryRun run;

    SampleRun(Config config, TopicDefinition declared, int shown) {
        this.config = config;
        this.topic = declared.payloadFormat().needsSchema()
                ? Tables.declaring(declared).apply(null)
                : declared;
        this.shown = shown;
    }

    DryRun read(SampleFile sample) throws IOException {
        InputOptions.Terms terms = InputOptions.Terms.of(topic, config.limits());
        sample.read(terms.with(this::remember, terms.allowNan()), message -> {
            String problem = message.problem();
            byte[] payload = problem == null
                    ? Arrays.copyOfRange(message.bytes(), message.start(), message.start() + message.length())
                    : new byte[0];
            if (problem == null) {
                begin(payload).add(message.line(), payload);
            } else {
                begin(payload).refuse(new DryRun.Reject(message.line(), "", problem));
            }
        });
        return begin(new byte[0]);
    }

    private int remember(SchemaText schema) {
        filesOwn = PayloadSchema.parse(schema);
        return FILES_OWN;
    }

    private DryRun begin(byte[] first) {
        if (run == null) {
            TopicDefinition followed = topic;
            try {
                if (topic.payloadFormat().needsSchema()) {
                    followed = Tables.following(topic, new PayloadDecoder(topic, this).open(first, 0, first.length, 1));
                }
            } catch (MismatchException refused) {
                // The run reports it.
            }
            run = new DryRun(followed, this, config.limits().jsonDepth(), shown);
        }
        return run;
    }

    @Override
    public Optional<PayloadSchema> find(int id) {
        if (id == FILES_OWN) {
            return Optional.ofNullable(filesOwn);
        }
        try (Store store = config.lake().open()) {
            return new Registries(store, config.registry()).of(topic).schema(id).map(PayloadSchema::parse);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
