package io.weir.lake.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.log.LogMark;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.segment.Staging;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The contract on MinIO. To try another server, give it the bucket and keys that {@link Minio} names, and pass
 * {@code -Dweir.s3.endpoint=URL}.
 */
@Tag("engines")
class S3StoreTest extends StoreContract {
    private static Minio minio;
    private static String endpoint = System.getProperty("weir.s3.endpoint");

    private final StoreLocation.Bucket location = Minio.location(endpoint, "contract/" + UUID.randomUUID());

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        if (endpoint == null) {
            minio = Minio.start(folder);
            endpoint = minio.endpoint();
        }
    }

    @AfterAll
    static void stop() throws InterruptedException {
        if (minio != null) {
            minio.close();
        }
    }

    @Override
    protected Store open() throws IOException {
        return location.open();
    }

    @Test
    void theSweepAbortsTheUploadsOfWritersThatDied() throws IOException {
        String dead = beginLargeUpload(1);
        String live = beginLargeUpload(2);
        assertThat(Minio.openUploads(location, dead)).hasSize(1);

        NodeAddress door = new NodeAddress("", "", 0);
        Decision secondEpoch =
                Decision.none(1).next().number(2).claim(1, door, LogMark.START).build();
        new Lake(store).decisions("t").sweep(secondEpoch);

        assertThat(Minio.openUploads(location, dead)).isEmpty();
        assertThat(Minio.openUploads(location, live)).hasSize(1);
        assertThat(store.list(Staging.folder("t")))
                .extracting(Store.Entry::path)
                .containsExactly(live + S3Upload.NOTE_SUFFIX);
    }

    @Test
    void anUploadThatIsClosedWithAPartOnItsWayLeavesNothing() throws IOException {
        for (int round = 0; round < 5; round++) {
            String path = "staging/" + round;
            try (Store.Upload upload = store.upload(path)) {
                writeMoreThanAPart(upload);
            }
            assertThat(Minio.openUploads(location, path)).isEmpty();
        }
        assertThat(store.list("staging")).isEmpty();
    }

    /** It is never closed and sends nothing more, as when its process is killed. */
    private String beginLargeUpload(long epoch) throws IOException {
        String path = Staging.folder("t") + "/" + Staging.prefix(epoch) + "large.staged";
        S3Upload upload = (S3Upload) store.upload(path);
        writeMoreThanAPart(upload);
        assertThat(upload.awaitParts(Duration.ofMinutes(1))).isTrue();
        return path;
    }

    private static void writeMoreThanAPart(Store.Upload upload) throws IOException {
        byte[] mebibyte = new byte[1 << 20];
        for (int written = 0; written < 17; written++) {
            upload.write(mebibyte, 0, mebibyte.length);
        }
    }

    @Test
    void aMissingBucketAndAWrongKeyAreNamedWithoutTheKeys() throws IOException {
        try (Store missing = new StoreLocation.Bucket("missing", "", location.settings()).open()) {
            assertThatThrownBy(() -> missing.read("a")).hasMessage("the bucket missing does not exist");
        }
        S3Settings wrong = new S3Settings(endpoint, Minio.REGION, true, Minio.ACCESS_KEY, "not-the-secret", null);
        try (Store refused = new StoreLocation.Bucket(Minio.BUCKET, "", wrong).open()) {
            assertThatThrownBy(() -> refused.read("a"))
                    .hasMessage("s3://lake/a: S3 answered 403 SignatureDoesNotMatch; check the keys and their rights")
                    .hasNoCause();
        }
    }
}
