package io.weir.tests.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "weir.release", matches = ".+", disabledReason = "-Dquick makes no archive")
class ReleaseIT {
    @Test
    void theArchiveRunsTheDemoWhereverItIsUnpacked(@TempDir Path folder) throws Exception {
        Path archive = Path.of(System.getProperty("weir.release"));
        Path unpacked = Files.createDirectory(folder.resolve("my tools"));
        run(unpacked, "tar", "-xzf", archive.toString(), "--strip-components=1");
        Path moved = Files.move(unpacked, folder.resolve("moved tools"));

        String demo = run(folder, moved.resolve("bin/weir").toString(), "demo");

        assertThat(demo).contains("1000 stored", "revenue").doesNotContain("weir: building");
        assertThat(moved.resolve("weir-job.jar")).isNotEmptyFile();
        assertThat(moved.resolve("weir-flink-sql.jar")).isNotEmptyFile();
    }

    private static String run(Path folder, String... command) throws Exception {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().put("WEIR_LOG_DIR", folder.resolve("logs").toString());
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
