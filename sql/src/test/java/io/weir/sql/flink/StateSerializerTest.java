package io.weir.sql.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.weir.lake.manifest.SegmentRange;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.junit.jupiter.api.Test;

class StateSerializerTest {
    private static final PendingSplits.Position POSITION =
            new PendingSplits.Position(7, List.of(new SegmentRange(1, 0, 9)));

    private final StateSerializer<PendingSplits> serializer =
            new StateSerializer<>(PendingSplits::write, PendingSplits::read);

    @Test
    void keepsEachSplitsExactPathAndPosition() throws IOException {
        String awkward = "views/v/v1/a=5%2F/b=../c=傘 /0-1.parquet";
        PendingSplits state = new PendingSplits(
                POSITION,
                List.of(TableSplit.ofFirstFile(awkward, 1L << 40, 1L << 33), TableSplit.ofFirstFile("b", 9, 0)));

        PendingSplits restored = serializer.deserialize(serializer.getVersion(), serializer.serialize(state));

        assertThat(restored.position()).isEqualTo(POSITION);
        assertThat(restored.splits())
                .extracting(FileSourceSplit::splitId, FileSourceSplit::fileSize, TableSplit::rowsDone)
                .containsExactly(tuple(awkward, 1L << 40, 1L << 33), tuple("b", 9L, 0L));
    }

    @Test
    void readsVersion1() throws IOException {
        // The commit and the number of splits, then a split's path, rows, bytes and rows done.
        byte[] stored = HexFormat.of()
                .parseHex("0000000000000007" + "00000001" + "000161" + "0000000000000005" + "0000000000000100"
                        + "0000000000000003");

        assertThat(serializer.deserialize(1, stored).splits())
                .extracting(FileSourceSplit::splitId, FileSourceSplit::fileSize, TableSplit::rowsDone)
                .containsExactly(tuple("a", 256L, 3L));
    }

    @Test
    void refusesALaterVersionAndStateThatIsCutShort() throws IOException {
        byte[] stored = serializer.serialize(new PendingSplits(POSITION, List.of(TableSplit.ofFirstFile("a", 9, 0))));

        assertThatThrownBy(() -> serializer.deserialize(4, stored))
                .hasMessage("the query's state has version 4, and this Weir reads only 1 to 3");
        assertThatThrownBy(() -> serializer.deserialize(3, Arrays.copyOf(stored, stored.length - 1)))
                .isInstanceOf(EOFException.class);
    }
}
