package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsvFilesTest {
    private static final String TOPIC =
            "{partitions: 1, retention: {views: 1d, replaced: 1s}, views: {a: {version: %d, csv: plain, columns: [{name: n, type: int}]}}}";

    private static List<String> numbers(LocalLake lake, String folder) throws Exception {
        List<String> numbers = new ArrayList<>();
        for (Path file : lake.files(folder)) {
            Files.readAllLines(file).stream()
                    .skip(1)
                    .map(line -> line.split(",")[0])
                    .forEach(numbers::add);
        }
        return numbers;
    }

    @Test
    void upkeepTreatsThemAsTheViewsOwnButMergesNone(@TempDir Path folder) throws Exception {
        List<String> all = List.of("0", "1", "2", "3");
        try (LocalLake lake = new LocalLake(folder, TOPIC.formatted(1))) {
            lake.commit(2);
            lake.commit(2);
            lake.cli("compact", "t").success();
            lake.now = lake.now.plusSeconds(10);
            lake.upkeep().tidy();
            assertThat(lake.files("views")).isEmpty();
            assertThat(numbers(lake, "csv/a/v1")).isEqualTo(all);
            lake.assertSound();

            Files.writeString(lake.files("csv").get(0), "edited");
            assertThat(lake.verify().exitCode()).isOne();
            lake.repair("--yes").success();
            assertThat(numbers(lake, "csv/a/v1")).isEqualTo(all);
            lake.assertSound();

            lake.start(TOPIC.formatted(2));
            lake.cli("backfill", "t", "a").success();
            lake.cli("drop", "view", "t", "a", "1").success();
            assertThat(numbers(lake, "csv")).isEqualTo(all);
            assertThat(lake.files("csv/a/v1")).isEmpty();

            lake.now = lake.now.plus(Duration.ofDays(2));
            lake.upkeep().tidy();
            assertThat(lake.files("csv")).isEmpty();
            lake.assertSound();
        }
    }
}
