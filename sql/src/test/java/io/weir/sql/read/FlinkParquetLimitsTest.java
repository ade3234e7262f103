package io.weir.sql.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalTime;
import java.util.List;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What flink-parquet cannot read, and Weir's reader therefore takes. If a later Flink can, its case fails here. */
class FlinkParquetLimitsTest {
    @TempDir
    Path folder;

    @Test
    void aTimestampBefore1970WithMicroseconds() throws IOException {
        Instant early = Instant.parse("1969-12-31T23:59:59.999999Z");
        TableFileRows file = write("timestamp", "\"" + early + "\"");

        assertThatThrownBy(file::byStockFormat)
                .isInstanceOf(IllegalArgumentException.class)
                .hasStackTraceContaining("int64ToTimestamp");
        assertWeirReads(file, early);
    }

    @Test
    void aTimeInMicroseconds() throws IOException {
        TableFileRows file = write("time", "\"23:59:58.123\"");

        assertThatThrownBy(file::byStockFormat).hasMessage("Unexpected type: INT64");
        assertWeirReads(file, LocalTime.parse("23:59:58.123"));
    }

    @Test
    void aTimestampInsideAnotherValue() throws IOException {
        TableFileRows file = write("row<t timestamp>", "{\"t\":\"2026-03-01T10:00:00Z\"}");

        assertThatThrownBy(file::byStockFormat).hasMessage("Unsupported operation");
        assertWeirReads(file, Row.of(Instant.parse("2026-03-01T10:00:00Z")));
    }

    @Test
    void aListOfListsOfRows() throws IOException {
        TableFileRows file = write("list<list<row<a int, b int>>>", "[[{\"a\":1,\"b\":2}]]");

        assertThatThrownBy(file::byStockFormat).isInstanceOf(IndexOutOfBoundsException.class);
        assertWeirReads(file, new Row[][] {{Row.of(1, 2)}});
    }

    /** A function that takes {@code Long[]} would fail on it. */
    @Test
    void aListLosesItsClassWhenAChainedOperatorCopiesIt() throws IOException {
        TableFileRows file = write("list<long>", "[7]");
        RowDataSerializer chain = new RowDataSerializer(FlinkTypes.rowType(file.columns()));

        assertThat(file.byStockFormat(chain::copy).get(0).getField(0)).isExactlyInstanceOf(Object[].class);
        assertWeirReads(file, new Long[] {7L});
    }

    @Test
    void aColumnIsMatchedByNameAndNotById() throws IOException {
        TableFileRows stored = write("int", "7");
        TableFileRows file = stored.as(new Field(stored.columns().get(0).id(), "renamed", Type.Scalar.INT, false));

        assertThat(file.byStockFormat()).containsExactly(Row.of((Object) null));
        assertWeirReads(file, 7);
    }

    @Test
    void aRowsFieldsAreMatchedByPosition() throws IOException {
        TableFileRows stored = write("row<a int, b string>", "{\"a\":7,\"b\":\"x\"}");
        Field row = stored.columns().get(0);
        TableFileRows file =
                stored.as(row.withParts(List.of(row.parts().get(1), row.parts().get(0))));

        assertThatThrownBy(file::byStockFormat).hasMessage("Unexpected type: INT32");
        assertWeirReads(file, Row.of("x", 7));
    }

    @Test
    void butFieldsOfOneTypeAreNotSwappedInSilence() throws IOException {
        TableFileRows stored = write("row<a int, b int>", "{\"a\":1,\"b\":2}");
        Field row = stored.columns().get(0);
        List<Field> swapped = List.of(row.parts().get(1), row.parts().get(0));

        assertThat(stored.as(row.withParts(swapped)).byStockFormat()).containsExactly(Row.of(Row.of(2, 1)));
    }

    @Test
    void aRowThatHasGainedAField() throws IOException {
        TableFileRows stored = write("row<a int>", "{\"a\":7}");
        Field row = stored.columns().get(0);
        TableFileRows file =
                stored.as(row.withParts(List.of(row.parts().get(0), new Field(999, "b", Type.Scalar.INT, false))));

        assertThatThrownBy(file::byStockFormat).isInstanceOf(IndexOutOfBoundsException.class);
        assertWeirReads(file, Row.of(7, null));
    }

    private TableFileRows write(String type, String json) throws IOException {
        return TableFileRows.write(folder, "{name: c, type: '" + type + "'}", "{\"c\":" + json + "}");
    }

    private static void assertWeirReads(TableFileRows file, Object value) throws IOException {
        assertThat(file.open()).isInstanceOf(RecordBatchReader.class);
        assertThat(file.byChosenReader()).containsExactly(Row.of(value));
    }
}
