package io.weir.views;

import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.MismatchException;
import io.weir.views.parquet.RawWriter;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.schema.MessageIndex;
import io.weir.views.spec.ViewSpec;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The raw Parquet, views and rejects of one segment. A view that fails is dropped, and the others go on. */
final class SegmentFiles implements DerivedFiles {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentFiles.class);

    private final String topic;
    private final Staging staging;
    private final @Nullable RawWriter raw;
    private final View[] views;
    private final CompiledViews extractor;
    private final Consumer<CompiledViews> afterBatch;
    private final List<StagedFile> unclaimed = new ArrayList<>();

    SegmentFiles(
            CompiledViews extractor,
            int partition,
            Staging staging,
            WriteMemory memory,
            Consumer<CompiledViews> afterBatch) {
        this.afterBatch = afterBatch;
        TopicDefinition definition = extractor.definition();
        this.extractor = extractor;
        this.topic = definition.name();
        this.staging = staging;
        this.raw = definition.raw() ? new RawWriter(definition, staging, memory) : null;
        this.views = extractor.views().stream()
                .map(view -> new View(view, extractor, partition, staging, memory))
                .toArray(View[]::new);
    }

    @Override
    public void write(Batch batch) throws IOException, RequiredViewException {
        if (raw != null) {
            raw.write(batch);
        }
        boolean anyLive = false;
        for (View view : views) {
            if (view.unbuilt != null && view.failure == null) {
                fail(view, batch.firstOffset(), view.unbuilt);
            }
            view.throwIfHolding();
            anyLive |= view.writer != null;
        }
        try {
            for (Frames message = batch.frames(); anyLive && message.nextKept(); ) {
                if (!message.isTombstone()) {
                    write(extractor.messages(), message);
                }
            }
            endBatch(batch);
        } finally {
            // Also when a view holds the topic: the next batch may be another segment's.
            extractor.release();
            afterBatch.accept(extractor);
        }
    }

    private void endBatch(Batch batch) throws IOException, RequiredViewException {
        for (View view : views) {
            try {
                if (view.writer != null) {
                    view.writer.endBatch();
                }
            } catch (RuntimeException e) {
                fail(view, batch.firstOffset(), e);
            }
        }
    }

    private void write(MessageIndex messages, Frames message) throws IOException, RequiredViewException {
        messages.moveTo(message);
        for (View view : views) {
            try {
                if (view.writer != null) {
                    write(messages, message, view.spec, view.writer);
                }
            } catch (UncheckedIOException schemaUnread) {
                throw schemaUnread.getCause();
            } catch (RuntimeException | StackOverflowError e) {
                fail(view, message.offset(), e);
            }
        }
    }

    private static void write(MessageIndex messages, Frames message, ViewSpec view, ViewWriter writer)
            throws IOException {
        JsonIndex document;
        try {
            document = messages.readFor(view);
        } catch (MismatchException malformed) {
            writer.reject(message, malformed);
            return;
        }
        writer.add(document, message);
    }

    @Override
    public Result finish(SegmentRange range) throws IOException, RequiredViewException {
        if (raw != null) {
            unclaimed.addAll(raw.finish(range));
        }
        Map<String, ViewCounts> counts = new TreeMap<>();
        Map<String, ViewCounts> incoming = new TreeMap<>();
        for (View view : views) {
            view.throwIfHolding();
            ViewWriter writer = view.writer;
            try {
                if (writer != null) {
                    unclaimed.addAll(writer.finish(range));
                    (view.incoming ? incoming : counts).put(view.spec.name(), writer.counts(range.messages()));
                }
            } catch (RuntimeException e) {
                fail(view, range.lastOffset(), e);
            }
            // Where an incoming version fails, its backfill tries again, and tells why.
            if (!view.incoming) {
                counts.putIfAbsent(
                        view.spec.name(),
                        new ViewCounts(view.spec.version(), 0, 0, 0, range.messages(), null, view.failure));
            }
        }
        Result result = new Result(List.copyOf(unclaimed), counts, incoming);
        unclaimed.clear();
        return result;
    }

    private void fail(View view, long offset, Throwable cause) throws IOException, RequiredViewException {
        if (cause instanceof ViewFailure foreseen) {
            view.failure = new ViewCounts.Failure(foreseen.offset(), foreseen.storable());
            view.fullCause = String.valueOf(foreseen.getMessage());
            LOG.warn("View {} of topic {} failed: {}", view.spec.name(), topic, view.failure);
        } else {
            view.fullCause = "unexpected error: " + cause;
            view.failure = new ViewCounts.Failure(offset, MismatchException.withoutValues(view.fullCause));
            LOG.error("View {} of topic {} failed at offset {}", view.spec.name(), topic, offset, cause);
        }
        view.close();
        view.throwIfHolding();
    }

    @Override
    public void close() throws IOException {
        List<Closeable> parts = new ArrayList<>(List.of(views));
        Optional.ofNullable(raw).ifPresent(parts::add);
        unclaimed.forEach(file -> parts.add(() -> staging.discard(file)));
        unclaimed.clear();
        IOException failure = null;
        for (Closeable part : parts) {
            try {
                part.close();
            } catch (IOException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private static final class View implements Closeable {
        private final ViewSpec spec;
        private final boolean incoming;
        private final boolean required;
        private @Nullable ViewWriter writer;

        /** Why it could not be compiled. That becomes its failure at the first message, which gives an offset. */
        private final @Nullable RuntimeException unbuilt;

        private ViewCounts.@Nullable Failure failure;
        private String fullCause = "";

        View(CompiledViews.Compiled view, CompiledViews all, int partition, Staging staging, WriteMemory memory) {
            this.spec = view.spec();
            this.incoming = all.views().stream().anyMatch(other -> other.spec().precedes(spec));
            // Else to raise the version of a view that holds its topic would not mend it.
            this.required =
                    spec.policy().required() && all.views().stream().noneMatch(other -> spec.precedes(other.spec()));
            this.unbuilt = view.unbuilt();
            ViewRows rows = view.rows();
            this.writer = rows == null ? null : new ViewWriter(spec, rows, partition, staging, memory);
        }

        void throwIfHolding() throws RequiredViewException {
            if (failure != null && required) {
                throw new RequiredViewException(spec.name(), failure.offset(), fullCause, failure.cause());
            }
        }

        @Override
        public void close() throws IOException {
            ViewWriter open = writer;
            writer = null;
            if (open != null) {
                open.close();
            }
        }
    }
}
