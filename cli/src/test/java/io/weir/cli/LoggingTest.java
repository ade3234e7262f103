package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class LoggingTest {
    @TempDir
    Path folder;

    @Test
    void logsGoToTheFileAndOnlyNoticesToTheTerminal() throws Exception {
        Path logs = folder.resolve("100% of ${logs}");
        ProcessBuilder java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Chatter.class.getName())
                .redirectErrorStream(true);
        java.environment().put("WEIR_LOG_DIR", logs.toString());
        Process process = java.start();
        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).isEqualTo("weir: held in Zürich\n");
        assertThat(process.waitFor()).isZero();
        try (Stream<Path> files = Files.list(logs)) {
            List<Path> sorted = files.sorted().toList();
            assertThat(sorted).hasSize(3).allMatch(file -> file.toFile().length() < 18 << 20);
            assertThat(sorted.get(0)).content(UTF_8).contains("from slf4j", "from the JDK", "Zürich", "the cause");
        }
    }

    @Test
    void oldFilesOfEndedProcessesAreDeleted() throws IOException {
        Path running = Files.createFile(
                folder.resolve("20250101T000000Z-run-" + ProcessHandle.current().pid() + ".log"));
        Path foreign = Files.createFile(folder.resolve("1-notes.log"));
        for (int day = 10; day < 32; day++) {
            Files.createFile(folder.resolve("202601" + day + "T000000Z-sql-999999999.log"));
        }
        Logging.deleteOldFiles(folder);
        assertThat(folder.toFile().list())
                .hasSize(22)
                .contains(
                        running.getFileName().toString(), foreign.getFileName().toString())
                .noneMatch(name -> name.startsWith("20260111"));
    }

    @Test
    void theFolderComesFromTheEnvironment() {
        assertThat(Logging.folder(Map.of("HOME", "/h"))).hasToString("/h/.local/state/weir");
        assertThat(Logging.folder(Map.of("HOME", "/h", "XDG_STATE_HOME", "/s"))).hasToString("/s/weir");
        assertThat(Logging.folder(Map.of("XDG_STATE_HOME", "/s", "WEIR_LOG_DIR", "/l")))
                .hasToString("/l");
    }

    static final class Chatter {
        public static void main(String[] arguments) throws IOException {
            Logging.discard();
            LoggerFactory.getLogger("early").error("dropped");
            Logging.toFile("run");
            Logger library = LoggerFactory.getLogger("library");
            for (int i = 0; i < 70; i++) {
                library.info("x".repeat(1 << 20));
            }
            library.error("from slf4j");
            java.util.logging.Logger.getLogger("io.grpc").severe("from the JDK");
            LoggerFactory.getLogger("weir.notices").info("not for the terminal");
            LoggerFactory.getLogger("weir.notices").warn("held in\nZürich", new IOException("the cause"));
        }
    }
}
