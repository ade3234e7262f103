package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.store.Store;
import io.weir.views.type.Field;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the rows of some offsets in a raw Parquet file back into their messages. */
public final class RawReader implements BatchReader {
    private static final Set<String> WANTED =
            Set.of("_partition", "_offset", "_ingested_at", "_key", "_headers", "payload");
    private static final List<Field> COLUMNS = RawWriter.COLUMNS.stream()
            .filter(column -> WANTED.contains(column.name()))
            .toList();

    private final RowReader file;
    private final int partition;
    private @Nullable RowVector rows;
    private int row;

    public RawReader(Store store, String path, long bytes, SegmentRange range) throws IOException {
        this.file = new OffsetFilter(store, path, bytes, COLUMNS, List.of(range));
        this.partition = range.partition();
    }

    @Override
    public @Nullable Batch next() throws IOException {
        if (rows == null || row == rows.size()) {
            rows = file.next();
            row = 0;
        }
        if (rows.size() == 0) {
            return null;
        }
        LongVector offsets = (LongVector) rows.field(1);
        LongVector times = (LongVector) rows.field(2);
        BytesVector keys = (BytesVector) rows.field(3);
        ListVector headers = (ListVector) rows.field(4);
        BytesVector payloads = (BytesVector) rows.field(5);

        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        MessageSlices message = new MessageSlices();
        int start = row;
        int end = start + 1;
        while (end < rows.size() && offsets.get(end) == offsets.get(end - 1) + 1) {
            end++;
        }
        while (row < end) {
            // A builder gives all its messages one time.
            int first = row;
            BatchBuilder builder = new BatchBuilder(partition, 0);
            for (; row < end && times.get(row) == times.get(first); row++) {
                message.setKey(keys.bytes(), keys.start(row), keys.isNull(row) ? -1 : keys.length(row));
                message.setHeaders(encode(headers, row));
                message.setPayload(payloads.bytes(), payloads.start(row), payloads.length(row));
                builder.add(message);
            }
            Batch run = builder.build(offsets.get(first), times.get(first));
            frames.write(run.bytes(), run.start(), run.length());
        }
        return new Batch(partition, offsets.get(start), end - start, frames.toByteArray(), 0, frames.size());
    }

    private static byte[] encode(ListVector headers, int row) {
        RowVector entries = (RowVector) headers.elements();
        Map<String, String> texts = new HashMap<>();
        for (int entry = headers.start(row); entry < headers.end(row); entry++) {
            texts.put(text((BytesVector) entries.field(0), entry), text((BytesVector) entries.field(1), entry));
        }
        return Headers.encode(texts);
    }

    private static String text(BytesVector texts, int row) {
        return new String(texts.bytes(), texts.start(row), texts.length(row), UTF_8);
    }
}
