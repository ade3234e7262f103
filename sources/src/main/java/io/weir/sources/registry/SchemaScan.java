package io.weir.sources.registry;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.weir.lake.Lake;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.history.KeptMessages;
import io.weir.lake.history.LogSlice;
import io.weir.lake.history.LogTail;
import io.weir.lake.history.SliceReader;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.json.MismatchException;
import io.weir.views.parquet.RawReader;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.PayloadType;
import io.weir.views.schema.SchemaSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.Uncheck;

/** Goes through a topic's stored messages, and brings the schemas that they name into it. */
final class SchemaScan implements SchemaSource {
    /** Bytes of any other kind may look like ids, and each costs a look at the registry. */
    private static final int MAX_UNKNOWN_IDS = 1000;

    private final Registries registries;
    private final TopicDefinition topic;
    private final boolean framed;
    private final PayloadDecoder decoder;
    private final Set<PayloadType> types = new LinkedHashSet<>();
    private final Set<Integer> unknownInPayloads = new HashSet<>();
    private final Set<Integer> unknownInKeys = new HashSet<>();

    /** @param framed whether its payloads name schemas, and not only its keys */
    SchemaScan(Registries registries, TopicDefinition topic, boolean framed) {
        this.registries = registries;
        this.topic = topic;
        this.framed = framed;
        this.decoder = new PayloadDecoder(topic, this);
    }

    /** The types of its payloads, in the order in which they were met. */
    List<PayloadType> run(Lake lake) throws IOException {
        try {
            LogTail tail = new LogTail(lake, topic.name());
            List<LogSlice> uncommitted = tail.toEnd();
            Inventory inventory = lake.inventory(topic.name()).atLeast(tail.commit());
            KeptMessages kept = new KeptMessages(lake.store(), topic.name(), RawReader::new);
            List<SegmentRange> onlyInRaw = OffsetSet.of(inventory.totals().inRaw())
                    .removeAll(inventory.inSegments())
                    .runs();
            for (SegmentRange range : Iterables.concat(onlyInRaw, inventory.inSegments())) {
                BatchReader messages = kept.open(inventory, range).orElse(() -> null);
                for (Batch batch = messages.next(); batch != null; batch = messages.next()) {
                    read(batch);
                }
            }
            SliceReader log = new SliceReader(lake, topic.name(), RawReader::new);
            for (LogSlice slice : uncommitted) {
                log.read(slice).forEach(this::read);
            }
        } catch (UncheckedIOException unanswered) {
            throw requireNonNull(unanswered.getCause());
        } catch (CorruptLakeException e) {
            OperatorLog.warn(
                    "topic " + topic.name() + " may lack the schemas of some stored messages: " + FailureText.of(e));
        }
        return List.copyOf(types);
    }

    private void read(Batch batch) {
        for (Frames message = batch.frames(); message.nextKept(); ) {
            decoder.decodeKey(message.bytes(), message.keyStart(), message.keyLength());
            try {
                if (framed
                        && PayloadDecoder.isFramed(message.bytes(), message.payloadStart(), message.payloadLength())) {
                    types.add(decoder.open(message.bytes(), message.payloadStart(), message.payloadLength(), 1));
                }
            } catch (MismatchException ofAnotherKind) {
                // The backfill rejects it.
            }
        }
    }

    @Override
    public Optional<PayloadSchema> find(int id) {
        return find(id, unknownInPayloads);
    }

    @Override
    public Optional<PayloadSchema> findForKey(int id) {
        return find(id, unknownInKeys);
    }

    private Optional<PayloadSchema> find(int id, Set<Integer> unknown) {
        if (unknown.size() == MAX_UNKNOWN_IDS || !unknown.add(id)) {
            return Optional.empty();
        }
        try {
            Optional<PayloadSchema> found = Uncheck.get(() -> registries.keep(topic, id));
            found.ifPresent(schema -> unknown.remove(id));
            return found;
        } catch (IllegalArgumentException unreadable) {
            return Optional.empty();
        }
    }
}
