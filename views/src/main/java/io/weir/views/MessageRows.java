package io.weir.views;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.parquet.RawWriter;
import io.weir.views.parquet.RowReader;
import io.weir.views.schema.MessageIndex;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.SchemaSource;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.VectorValues;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a commit will write to one table for some messages, in the order of the messages. Where the view would fail on a
 * message, that gives no row, and the others give theirs.
 */
public final class MessageRows implements RowReader {
    private static final int ROWS_AT_ONCE = 512;
    private static final long BYTES_AT_ONCE = 1 << 20;

    private final Maker maker;
    private final Iterator<Batch> batches;
    private Frames message = new Frames(new byte[0], 0, 0);
    private int partition;

    private MessageRows(Maker maker, List<Batch> batches) {
        this.maker = maker;
        this.batches = batches.iterator();
    }

    /** For raw Parquet, a view's version or its rejects. Nothing if no new message goes to that table. */
    public static Optional<Maker> maker(
            Store store, TopicDefinition definition, Artifact.Kind kind, @Nullable String view, int version) {
        if (kind == Artifact.Kind.RAW) {
            return definition.raw() ? Optional.of(new RawMaker(definition)) : Optional.empty();
        }
        return Tables.of(definition).activeViews().stream()
                .filter(spec -> spec.name().equals(view) && spec.version() == version)
                .findAny()
                .map(spec -> new ViewMaker(
                        definition, SchemaSource.of(store, definition), spec, kind == Artifact.Kind.REJECTS));
    }

    @Override
    public RowVector next() {
        maker.clear();
        while (maker.rows().size() < ROWS_AT_ONCE
                && (maker.rows().size() == 0 || maker.rows().heapBytes() < BYTES_AT_ONCE)
                && advance()) {
            maker.add(partition, message);
        }
        return maker.rows();
    }

    private boolean advance() {
        while (!message.nextKept()) {
            if (!batches.hasNext()) {
                return false;
            }
            Batch batch = batches.next();
            partition = batch.partition();
            message = batch.frames();
        }
        return true;
    }

    static void addReject(RowVector rejects, int partition, Frames message, MismatchException why) {
        addPlace(rejects, partition, message);
        if (why.column().isEmpty()) {
            rejects.field(3).addNull();
        } else {
            VectorValues.append(Type.Scalar.STRING, why.column(), rejects.field(3));
        }
        VectorValues.append(Type.Scalar.STRING, why.detail(), rejects.field(4));
        addPayload(rejects, 5, message);
    }

    private static void addPlace(RowVector rows, int partition, Frames message) {
        ((LongVector) rows.field(0)).add(partition);
        ((LongVector) rows.field(1)).add(message.offset());
        ((LongVector) rows.field(2)).add(message.ingestedAtMicros());
    }

    /** It is the last column. */
    private static void addPayload(RowVector rows, int column, Frames message) {
        ((BytesVector) rows.field(column)).add(message.bytes(), message.payloadStart(), message.payloadLength());
        rows.endRow();
    }

    /** Makes one table's rows. It is worth keeping, as a view is compiled for it. One thread uses it. */
    public abstract static class Maker {
        private final List<Field> columns;

        private Maker(List<Field> columns) {
            this.columns = columns;
        }

        public List<Field> columns() {
            return columns;
        }

        /** The reader before it is of no more use. */
        public MessageRows read(List<Batch> batches) {
            return new MessageRows(this, batches);
        }

        abstract void add(int partition, Frames message);

        abstract RowVector rows();

        abstract void clear();
    }

    private static final class RawMaker extends Maker {
        private final String format;
        private RowVector rows = new RowVector(RawWriter.COLUMNS);

        RawMaker(TopicDefinition definition) {
            super(RawWriter.COLUMNS);
            this.format = definition.payloadFormat().label();
        }

        @Override
        void add(int partition, Frames message) {
            addPlace(rows, partition, message);
            if (message.keyLength() < 0) {
                rows.field(3).addNull();
            } else {
                ((BytesVector) rows.field(3)).add(message.bytes(), message.keyStart(), message.keyLength());
            }
            ListVector headers = (ListVector) rows.field(4);
            RowVector pairs = (RowVector) headers.elements();
            message.copyHeaders().forEach((name, value) -> {
                VectorValues.append(Type.Scalar.STRING, name, pairs.field(0));
                VectorValues.append(Type.Scalar.STRING, value, pairs.field(1));
                pairs.endRow();
            });
            headers.endRow();
            VectorValues.append(Type.Scalar.STRING, format, rows.field(5));
            ((LongVector) rows.field(6)).add(RawWriter.FORMAT_VERSION);
            addPayload(rows, 7, message);
        }

        @Override
        RowVector rows() {
            return rows;
        }

        @Override
        void clear() {
            rows = new RowVector(RawWriter.COLUMNS);
        }
    }

    private static final class ViewMaker extends Maker {
        private final ViewSpec view;
        private final ViewRows kept;
        private final MessageIndex messages;
        private @Nullable RowVector rejects;

        ViewMaker(TopicDefinition topic, SchemaSource schemas, ViewSpec view, boolean ofRejects) {
            super(ofRejects ? Table.REJECTS : view.table().columns());
            JsonProjection payload = new JsonProjection();
            this.view = view;
            this.kept = new ViewRows(view, payload, new PayloadDecoder(topic, schemas));
            this.messages = new MessageIndex(topic, schemas, payload, false);
            this.rejects = ofRejects ? new RowVector(Table.REJECTS) : null;
        }

        @Override
        void add(int partition, Frames message) {
            if (message.isTombstone()) {
                return;
            }
            try {
                messages.moveTo(message);
                // With no limit of time, since the rows must be the same each time that they are made.
                kept.add(messages.readFor(view), partition, message, () -> {});
            } catch (MismatchException e) {
                if (rejects != null && !view.policy().failOnError()) {
                    addReject(rejects, partition, message, e);
                }
            }
            if (rejects != null) {
                kept.clear();
            }
        }

        @Override
        RowVector rows() {
            return rejects == null ? kept.rows() : rejects;
        }

        @Override
        void clear() {
            kept.clear();
            rejects = rejects == null ? null : new RowVector(Table.REJECTS);
        }
    }
}
