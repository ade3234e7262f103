package io.weir.views.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.VectorValues;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the rows that one segment gives one view as one CSV file. Closing it unfinished discards the file. */
public final class CsvWriter implements Closeable {
    private static final int BUFFER_CHARS = 64 << 10;

    private final Table table;
    private final CsvStyle style;
    private final Staging staging;
    private StringBuilder pending = new StringBuilder();
    private @Nullable StagedOutput out;
    private long rowCount;

    public CsvWriter(Table table, CsvStyle style, Staging staging) {
        this.table = table;
        this.style = style;
        this.staging = staging;
        pending.append(table.columns().stream()
                .map(column -> style.field(column.name()))
                .collect(Collectors.joining(",", "", "\r\n")));
    }

    public void add(RowVector rows) throws IOException {
        List<Field> columns = table.columns();
        for (int row = 0; row < rows.size(); row++) {
            for (int column = 0; column < columns.size(); column++) {
                Object value = VectorValues.get(columns.get(column).type(), rows.field(column), row);
                pending.append(column == 0 ? "" : ",");
                if (value != null) {
                    String text = ValueText.text(value);
                    pending.append(ValueText.isFiniteNumber(value) ? text : style.field(text));
                }
            }
            pending.append("\r\n");
            rowCount++;
            if (pending.length() >= BUFFER_CHARS) {
                flush();
            }
        }
    }

    private StagedOutput flush() throws IOException {
        if (out == null) {
            out = staging.create();
        }
        out.write(pending.toString().getBytes(UTF_8));
        pending = new StringBuilder();
        return out;
    }

    /** No file if there were no rows. */
    public List<StagedFile> finish(SegmentRange range) throws IOException {
        String path = Layout.csvFolder(table.view(), table.version()) + "/" + range.csvName();
        return rowCount == 0
                ? List.of()
                : List.of(flush().finish(Artifact.Kind.CSV, table.view(), table.version(), path, rowCount));
    }

    @Override
    public void close() throws IOException {
        if (out != null) {
            out.close();
        }
    }
}
