package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Mounts a small real file system, which takes root. */
@Tag("engines")
class FullDiskIT {
    @Test
    void aFullDiskIsNamedAndLosesNothing(@TempDir Path folder) throws Exception {
        Path disk = Files.createDirectory(folder.resolve("disk"));
        Cli mount = Cli.run(new ProcessBuilder("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk.toString()));
        assumeTrue(mount.exitCode() == 0, mount.err());
        try (WeirProcess weir = WeirProcess.run(folder, "lake: disk/lake\ncommit_interval: 500ms");
                Load load = new Load(weir.client(), "load", 2, Duration.ofMillis(20))) {
            load.awaitMoreAcks(3000);
            Path filler = disk.resolve("filler");
            Wait.until("a publisher is told that the disk is full", () -> {
                fill(filler);
                HttpResponse<String> response = weir.post(
                        "load", "{", "Idempotency-Key", UUID.randomUUID().toString());
                return response.statusCode() == 503 && response.body().contains("No space left on device");
            });
            Thread.sleep(5000);
            Files.delete(filler);

            load.awaitMoreAcks(3000);
            load.finish();
            assertThat(weir.terminate()).isZero();
            System.out.println(weir.err());
            assertThat(weir.err()).contains("No space left on device").doesNotContain("Exception");
            assertThat(weir.err().lines()).doesNotHaveDuplicates();
            Committed committed = Committed.in(disk.resolve("lake"), "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
        } finally {
            Cli.run(new ProcessBuilder("umount", disk.toString())).success();
        }
    }

    private static void fill(Path file) {
        try (OutputStream out = new FileOutputStream(file.toFile(), true)) {
            while (true) {
                out.write(new byte[4096]);
            }
        } catch (IOException full) {
            assertThat(full).hasMessageContaining("No space left");
        }
    }
}
