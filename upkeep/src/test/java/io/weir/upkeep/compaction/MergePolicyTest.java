package io.weir.upkeep.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.topic.Retention;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergePolicyTest {
    private static final Duration FOR_EVER = Retention.FOR_EVER.span(Artifact.Kind.VIEW);
    private static final MergePolicy USUAL = new MergePolicy(128 << 20, FOR_EVER, false);
    private static final MergePolicy ALL = new MergePolicy(128 << 20, FOR_EVER, true);

    private final List<KeptFile> folder = new ArrayList<>();
    private Instant now = Instant.EPOCH;
    private long offset;
    private long rowsWritten;

    @ParameterizedTest
    @CsvSource({"20, 1", "20, 2", "5000, 1", "50000, 2"})
    void aDayOfCommitsWritesNoRowMoreThanFiveTimesAndKeepsFewFiles(int rowsInAFile, int commitsInARound) {
        int mostFiles = 0;
        for (int commit = 1; commit < 43_200; commit++) {
            for (int partition = 0; partition < 4; partition++) {
                add(rowsInAFile);
            }
            now = now.plusSeconds(2);
            mostFiles = Math.max(
                    mostFiles,
                    commit <= 900
                            ? (int) folder.stream()
                                    .filter(file -> file.bytes() < 64 << 20)
                                    .count()
                            : 0);
            if (commit % commitsInARound == 0) {
                merge(USUAL);
            }
        }
        System.out.printf(
                "%d rows in a file: at most %d small files in 30 minutes, %d files after a day, a row written %.2f times on average%n",
                rowsInAFile, mostFiles, folder.size(), (double) rowsWritten / offset);

        assertThat(mostFiles).isLessThanOrEqualTo(30);
        assertThat(folder).allMatch(file -> file.generation() <= 4 && file.bytes() <= 128 << 20);
        assertThat(folder.stream().mapToLong(KeptFile::rows).sum()).isEqualTo(offset);
    }

    @Test
    void lateRowsNeverRewriteALargeFile() {
        KeptFile large = add(1_000_000);
        for (int hour = 0; hour < 24 * 30; hour++) {
            now = now.plus(Duration.ofHours(1));
            add(3);
            merge(USUAL);
        }
        assertThat(folder).hasSizeLessThan(20);
        merge(ALL);

        assertThat(folder).hasSize(2).contains(large);
    }

    @Test
    void aFileSpansASmallShareOfItsRetention() {
        for (int minute = 0; minute < 60; minute++) {
            now = now.plusSeconds(60);
            add(1);
        }

        merge(new MergePolicy(128 << 20, Duration.ofMinutes(3), true));

        assertThat(folder).hasSize(15);
    }

    @Test
    void aFileThatMustStayPartsItsNeighbours() {
        IntStream.range(0, 5).forEach(file -> add(1));

        assertThat(ALL.plan(folder, file -> !file.equals(folder.get(2)), now))
                .containsExactly(folder.subList(0, 2), folder.subList(3, 5));
    }

    @Test
    void aFewFilesWaitUntilTheirFolderIsQuiet() {
        add(1);
        add(1);

        assertThat(USUAL.plan(folder, file -> true, now.plusSeconds(599))).isEmpty();
        assertThat(USUAL.plan(folder, file -> true, now.plusSeconds(600))).hasSize(1);
    }

    private KeptFile add(long rows) {
        folder.add(file(offset, rows, now, now, 0));
        offset += rows;
        return folder.get(folder.size() - 1);
    }

    private KeptFile file(long first, long rows, Instant from, Instant until, int generation) {
        rowsWritten += rows;
        return new KeptFile(
                Artifact.Kind.VIEW,
                "v",
                1,
                "views/v/v1/" + first,
                rows,
                2000 + 30 * rows,
                "",
                1,
                List.of(new SegmentRange(0, first, first + rows - 1)),
                from,
                until,
                generation,
                null,
                null);
    }

    private void merge(MergePolicy policy) {
        for (List<KeptFile> inputs : policy.plan(List.copyOf(folder), file -> true, now)) {
            int at = folder.lastIndexOf(inputs.get(0));
            List<KeptFile> neighbours = folder.subList(at, at + inputs.size());
            assertThat(neighbours.equals(inputs)).isTrue();
            neighbours.clear();
            folder.add(
                    at,
                    file(
                            inputs.get(0).range().firstOffset(),
                            inputs.stream().mapToLong(KeptFile::rows).sum(),
                            inputs.get(0).ingestedFrom(),
                            inputs.get(inputs.size() - 1).ingestedUntil(),
                            1
                                    + inputs.stream()
                                            .mapToInt(KeptFile::generation)
                                            .max()
                                            .orElseThrow()));
        }
    }
}
