package io.weir.sql.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.sql.TestLake;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileEnumeratorTest {
    private final MockSplitEnumeratorContext<TableSplit> context = new MockSplitEnumeratorContext<>(2);
    private TestLake lake;
    private ScanSpec bounded;
    private ScanSpec following;

    @BeforeEach
    void makeLake(@TempDir Path folder) throws IOException {
        lake = new TestLake(folder, "numbers: {columns: [{name: n, type: int}], partition_by: [n]}");
        LakeTable table = lake.table("numbers");
        bounded = ScanSpec.of(lake.location, table, table.columns(), null);
        following = ScanSpec.of(lake.location, table, table.columns(), Duration.ofSeconds(1));
        context.registerReader(new ReaderInfo(0, "here"));
        context.registerReader(new ReaderInfo(1, "here"));
    }

    @AfterEach
    void closeContext() throws Exception {
        context.close();
    }

    @Test
    void givesOneFileForEachRequestOldestFirstAndThenSaysThatThereAreNoMore() throws IOException {
        try (FileEnumerator enumerator = start(bounded, "a", "b")) {
            enumerator.handleSplitRequest(1, null);
            assertThat(ids(enumerator.snapshotState(1).splits())).containsExactly("b");
            enumerator.handleSplitRequest(0, null);
            enumerator.handleSplitRequest(1, null);

            assertThat(given(1)).containsExactly("a");
            assertThat(given(0)).containsExactly("b");
            assertThat(context.hasNoMoreSplits(1)).isTrue();
            assertThat(context.hasNoMoreSplits(0)).isFalse();
        }
    }

    @Test
    void aFailedReadersFilesComeFirstAndItsRequestIsForgotten() throws IOException {
        try (FileEnumerator enumerator = start(following)) {
            enumerator.handleSplitRequest(0, null);
            enumerator.addSplitsBack(splits("c"), 0);
            enumerator.addSplitsBack(splits("a", "b"), 0);

            assertThat(given(0)).isEmpty();
            assertThat(ids(enumerator.snapshotState(1).splits())).containsExactly("a", "b", "c");
        }
    }

    @Test
    void followsCommitsThatPassTheFilterAndRemembersNoFileThatItGave() throws Throwable {
        try (FileEnumerator enumerator = start(following.and(Expressions.lessThan("n", 9)))) {
            enumerator.handleSplitRequest(0, null);
            enumerator.handleSplitRequest(1, null);
            context.unregisterReader(0);
            lake.commit("{\"n\":9}");
            lake.commit("{\"n\":1}");
            context.runPeriodicCallable(0);
            context.runPeriodicCallable(0);

            assertThat(given(0)).isEmpty();
            assertThat(given(1)).singleElement().asString().contains("/n=1/");
            assertThat(context.hasNoMoreSplits(1)).isFalse();
            assertThat(enumerator.snapshotState(1))
                    .isEqualTo(new PendingSplits(
                            new PendingSplits.Position(2, List.of(new SegmentRange(0, 0, 1))), List.of()));
        }
    }

    @Test
    void rowsThatWereRetiredBeforeThePollFailTheQuery() throws Throwable {
        lake.retire(lake.commit("{\"n\":1}"));
        try (FileEnumerator enumerator = start(following)) {
            assertThatThrownBy(() -> context.runPeriodicCallable(0))
                    .hasStackTraceContaining("rows of offset 0 of partition 0 were retired");
            assertThat(enumerator.snapshotState(1).position().commit()).isZero();
        }
    }

    @Test
    void leavesCommitsInTheLakeWhileTooManyFilesWait() throws Throwable {
        lake.commit("{\"n\":1}");
        try (FileEnumerator enumerator = start(
                following,
                IntStream.rangeClosed(0, 10_000).mapToObj(Integer::toString).toArray(String[]::new))) {
            enumerator.handleSplitRequest(0, null);
            context.runPeriodicCallable(0);
            assertThat(enumerator.snapshotState(1).position().commit()).isZero();

            enumerator.handleSplitRequest(0, null);
            context.runPeriodicCallable(0);
            assertThat(enumerator.snapshotState(2).position().commit()).isOne();
        }
    }

    @Test
    void aManifestThatCannotBeReadFailsTheQuery() throws IOException {
        lake.store.put(Manifest.chain(lake.store, TestLake.TOPIC).path(1), new byte[] {'{'});
        try (FileEnumerator enumerator = start(following)) {
            assertThatThrownBy(() -> context.runPeriodicCallable(0))
                    .hasStackTraceContaining("cannot follow topic My-Shop");
            assertThat(enumerator.snapshotState(1).position().commit()).isZero();
        }
    }

    private FileEnumerator start(ScanSpec scan, String... planned) throws IOException {
        FileEnumerator enumerator = new FileEnumerator(
                context, scan, new PendingSplits(new PendingSplits.Position(0, null), splits(planned)));
        enumerator.start();
        return enumerator;
    }

    private List<String> given(int reader) {
        return ids(context.getSplitsAssignmentSequence().stream()
                .flatMap(step -> step.assignment().getOrDefault(reader, List.of()).stream())
                .toList());
    }

    private static List<TableSplit> splits(String... paths) {
        return List.of(paths).stream()
                .map(path -> TableSplit.ofFirstFile(path, 1, 0))
                .toList();
    }

    private static List<String> ids(List<TableSplit> splits) {
        return splits.stream().map(TableSplit::splitId).toList();
    }
}
