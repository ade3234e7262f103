package io.weir.tests.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.Minio;
import io.weir.server.status.StatusReport;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What status says of a bucket that is away. */
@Tag("engines")
class StoreOutageIT {
    @Test
    void statusSaysThatTheStoreHangsAndThatItRefuses(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder);
                WeirProcess weir = WeirProcess.run(folder.resolve("job"), minio.yaml("shop") + Shop.CONFIG)) {
            Shop.fill(weir);
            Shop.status(weir, Shop.ADMIN);
            Cli.run(new ProcessBuilder("sh", "-c", "kill -STOP " + minio.pid())).success();
            Future<?> stalled = Executors.newSingleThreadExecutor()
                    .submit(() -> weir.post("orders", "{}", "Authorization", "Bearer " + Shop.ADMIN));

            Cli frozen = weir.cli("", "status", "--token", Shop.ADMIN);
            assertThat(frozen.exitCode()).isOne();
            assertThat(frozen.out())
                    .contains("cannot read the lake s3://lake/shop: no answer within 3 s", "topic payments (held)");
            Wait.until(
                    "the log is seen to hang",
                    () -> Shop.problem(weir, "orders", StatusReport.Kind.LOG).contains("has not returned"));
            assertThat(stalled).isNotDone();

            minio.close();
            Wait.until(
                    "the refusal shows",
                    () -> weir.cli("", "status", "--token", Shop.ADMIN).out().contains("Connection refused"));
            Cli alone = Cli.inProcess(
                    "", "status", "-c", weir.config().toString(), "--server", "127.0.0.1:" + Ports.free());
            assertThat(alone.exitCode()).isOne();
            assertThat(alone.out())
                    .contains("cannot read the lake s3://lake/shop", "Connection refused")
                    .doesNotContain(Minio.SECRET_KEY);
        }
    }
}
