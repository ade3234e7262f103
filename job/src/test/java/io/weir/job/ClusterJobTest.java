package io.weir.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.job.config.ConfigFile;
import io.weir.lake.store.Minio;
import io.weir.lake.store.S3Proxy;
import io.weir.lake.store.S3Proxy.Fate;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class ClusterJobTest {
    private static final int ATTEMPTS_OF_A_REQUEST = 10;

    @Test
    @Timeout(120)
    void theStartOutlastsA503ButNotARefusalThatWillStay(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder);
                S3Proxy s3 = new S3Proxy(minio.port())) {
            Path yaml = Files.writeString(folder.resolve("weir.yaml"), Minio.yaml(s3.endpoint(), "weir"));
            ConfigFile file = ConfigFile.read(yaml, Map.of());
            AtomicInteger requests = new AtomicInteger();
            // The client's own retries are spent on 500s, since it would take half a minute over 503s.
            s3.behave(request -> {
                int number = requests.incrementAndGet();
                if (number < ATTEMPTS_OF_A_REQUEST) {
                    return Fate.refuse(500, "InternalError");
                }
                return number == ATTEMPTS_OF_A_REQUEST ? Fate.refuse(503, "SlowDown") : Fate.PASS;
            });

            assertThat(ClusterJob.check(file, false)).isNotNull();
            assertThat(requests).hasValueGreaterThan(ATTEMPTS_OF_A_REQUEST);

            s3.behave(request -> Fate.refuse(403, "AccessDenied"));
            assertThatThrownBy(() -> ClusterJob.check(file, false)).hasMessageContaining("check the keys");
        }
    }
}
