package io.weir.lake.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.log.LogMark;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.S3Proxy.Fate;
import io.weir.lake.store.S3Proxy.Request;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The contract on MinIO. To try another server on 127.0.0.1, give it the bucket and keys that {@link Minio} names, and pass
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
    void partsAreEqualAndEachPutHasItsMd5AndExpectsNothing() throws IOException {
        byte[] bytes = randomBytes(2 * S3Upload.PART_BYTES + 5);
        try (S3Proxy proxy = proxy();
                Store watched = openThrough(proxy)) {
            List<Request> requests = proxy.watch();
            upload(watched, "large", bytes);
            upload(watched, "small", randomBytes(10));
            watched.put("put", randomBytes(10));
            // The SDK would send Expect only with a large body.
            assertThat(watched.create("created", randomBytes(2 << 20))).isTrue();

            assertThat(requests)
                    .filteredOn(request -> request.target().contains("partNumber="))
                    .extracting(part -> part.header("x-amz-decoded-content-length")
                            .or(() -> part.header("Content-Length"))
                            .map(Integer::valueOf)
                            .orElseThrow())
                    .containsExactlyInAnyOrder(S3Upload.PART_BYTES, S3Upload.PART_BYTES, 5);
            // The server has checked each MD5. There are three parts, their note and three objects.
            assertThat(requests)
                    .allSatisfy(request -> assertThat(request.header("Expect")).isEmpty())
                    .filteredOn(request -> request.method().equals("PUT"))
                    .hasSize(7)
                    .allSatisfy(put -> assertThat(put.header("Content-MD5")).isPresent());
        }
        assertThat(Arrays.mismatch(store.read("large").orElseThrow(), bytes)).isEqualTo(-1);
    }

    @Test
    void anObjectTooLargeForOneCopyIsMovedInParts() throws IOException {
        byte[] bytes = randomBytes(S3Upload.PART_BYTES + 5);
        upload(store, "from/large", bytes);
        try (S3Proxy proxy = proxy();
                Store limited = openThrough(proxy)) {
            proxy.behave(request ->
                    request.method().equals("COPY") && !request.target().contains("partNumber=")
                            ? Fate.refuse(400, "InvalidRequest")
                            : Fate.PASS);
            limited.move("from/large", "to/large");

            assertThat(proxy.takeCounts()).containsEntry("COPY", 3).doesNotContainKey("PUT");
        }
        assertThat(Arrays.mismatch(store.read("to/large").orElseThrow(), bytes)).isEqualTo(-1);
        assertThat(store.list("from")).isEmpty();
        assertThat(store.list("to")).extracting(Store.Entry::path).containsExactly("to/large");
        assertThat(Minio.openUploads(location, "to/large")).isEmpty();
    }

    @Test
    void aWrongRegionIsAnsweredWithTheRightOne() throws IOException {
        try (S3Proxy proxy = proxy();
                Store elsewhere = openThrough(proxy)) {
            proxy.behave(request -> Fate.refuse(301, "PermanentRedirect", "x-amz-bucket-region: eu-west-2"));
            String advice = "; the bucket is in the region eu-west-2, so set s3.region to that";
            assertThatThrownBy(() -> elsewhere.read("a")).hasMessageEndingWith("301 PermanentRedirect" + advice);
            assertThatThrownBy(() -> elsewhere.exists("a")).hasMessageEndingWith(advice);

            proxy.behave(request -> Fate.refuse(301, "PermanentRedirect"));
            assertThatThrownBy(() -> elsewhere.read("a")).hasMessageEndingWith("another region, so check s3.region");
        }
    }

    @Test
    void slowDownIsRetriedForSeconds() throws IOException {
        try (S3Proxy proxy = proxy();
                Store busy = openThrough(proxy)) {
            AtomicReference<Instant> calm = new AtomicReference<>();
            proxy.behave(request -> {
                calm.compareAndSet(null, Instant.now().plusMillis(2600));
                return Instant.now().isBefore(calm.get()) ? Fate.refuse(503, "SlowDown") : Fate.PASS;
            });

            assertThat(busy.create("a", new byte[] {1})).isTrue();
            // The quick retries of other failures can last as long, by luck, but seldom with so few attempts.
            assertThat(proxy.takeCounts().get("PUT")).isBetween(2, 7);
        }
        assertThat(store.read("a").orElseThrow()).containsExactly(1);
    }

    /** The SDK looks for them by these names, and only when a profile signs in by SSO. */
    @ParameterizedTest
    @ValueSource(
            strings = {"sso.auth.SsoProfileCredentialsProviderFactory", "ssooidc.SsoOidcProfileTokenProviderFactory"})
    void anSsoProfileFindsItsModules(String factory) {
        assertThatCode(() -> Class.forName("software.amazon.awssdk.services." + factory)
                        .getConstructor()
                        .newInstance())
                .doesNotThrowAnyException();
    }

    private static S3Proxy proxy() throws IOException {
        return new S3Proxy(URI.create(endpoint).getPort());
    }

    private Store openThrough(S3Proxy proxy) throws IOException {
        return Minio.location(proxy.endpoint(), location.prefix()).open();
    }

    private static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    /** In writes whose size does not divide a part's. */
    private static void upload(Store to, String path, byte[] bytes) throws IOException {
        int step = 1_000_003;
        try (Store.Upload upload = to.upload(path)) {
            for (int start = 0; start < bytes.length; start += step) {
                upload.write(bytes, start, Math.min(step, bytes.length - start));
            }
            Futures.await(upload.finish());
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
