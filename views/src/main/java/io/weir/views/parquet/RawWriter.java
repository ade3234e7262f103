package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import java.io.Closeable;
import java.io.IOException;
import java.time.LocalDate;
import java.util.List;

/** Writes the messages of one segment as they were published, in a Parquet file for each day of ingest. */
public final class RawWriter implements Closeable {
    /** The table's folder, from the topic's folder. */
    public static final String FOLDER = Layout.RAW;

    /** The partition folders are {@code dt=<day of _ingested_at in UTC>}. */
    public static final String DAY = "dt";

    public static final int FORMAT_VERSION = 1;

    public static final Field KEY = new Field(4, "_key", Type.Scalar.BYTES, false);

    public static final List<Field> COLUMNS = List.of(
            Table.PARTITION,
            Table.OFFSET,
            Table.INGESTED_AT,
            KEY,
            new Field(
                    5,
                    "_headers",
                    new Type.MapOf(
                            new Field(9, "key", Type.Scalar.STRING, true),
                            new Field(10, "value", Type.Scalar.STRING, true)),
                    true),
            new Field(6, "_format", Type.Scalar.STRING, true),
            new Field(7, "_format_version", Type.Scalar.INT, true),
            new Field(8, "payload", Type.Scalar.BYTES, true));

    private static final ParquetSchema SCHEMA = ParquetSchema.of(COLUMNS);
    private static final long MICROS_PER_DAY = 86_400_000_000L;

    private final OpenFiles<RawRows> files;

    public RawWriter(TopicDefinition definition, Staging staging, WriteMemory memory) {
        byte[] format = definition.payloadFormat().label().getBytes(UTF_8);

        this.files = new OpenFiles<>(SCHEMA, () -> new RawRows(SCHEMA, format, memory), staging, memory);
    }

    public void write(Batch batch) throws IOException {
        Frames frames = batch.frames();
        boolean more = frames.nextKept();
        while (more) {
            long day = dayOf(frames);
            OpenFile<RawRows> file = files.in(DAY + "=" + LocalDate.ofEpochDay(day));
            more = file.rows().addDay(batch, frames);
            file.added();
        }
    }

    /** The files in order of day; none if there were no messages. */
    public List<StagedFile> finish(SegmentRange range) throws IOException {
        return files.finish(Artifact.Kind.RAW, null, null, FOLDER, range);
    }

    /** Discards whatever was staged, unless {@link #finish} returned it. */
    @Override
    public void close() throws IOException {
        files.close();
    }

    static long dayOf(Frames message) {
        return Math.floorDiv(message.ingestedAtMicros(), MICROS_PER_DAY);
    }
}
