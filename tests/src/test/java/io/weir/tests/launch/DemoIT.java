package io.weir.tests.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
    @Test
    void theDemoShowsTheWholePathAndLeavesNothing(@TempDir Path folder) throws Exception {
        Cli demo = Cli.process(folder, "demo");

        assertThat(demo.success())
                .contains("1001 stored", "0 stored, 1001 duplicate", "{\"id\":\"order-0\"")
                .containsPattern("1000 .*free");
        Matcher erased = Pattern.compile("erased ([1-9]\\d*) messages").matcher(demo.out());
        assertThat(erased.find()).as(demo.out()).isTrue();
        Matcher rows = Pattern.compile("(?m)^\\W*[A-Z]{2}\\W+(\\d+)\\W+\\d+\\.\\d\\d\\W*$")
                .matcher(demo.out());
        assertThat(rows.results()
                        .mapToInt(row -> Integer.parseInt(row.group(1)))
                        .sum())
                .as(demo.out())
                .isEqualTo(1000 - Integer.parseInt(erased.group(1)));
        assertThat(demo.err()).isEmpty();
        try (Stream<Path> left = Files.list(folder.resolve("tmp"))) {
            assertThat(left)
                    .noneMatch(path -> path.getFileName().toString().matches("(weir-|flink-rpc|minicluster).*"));
        }
    }
}
