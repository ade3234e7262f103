package io.weir.lake.store;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.services.s3.model.MultipartUpload;

/** A real MinIO on 127.0.0.1, with one empty bucket. {@code .ci/engines minio} installs it. */
public final class Minio implements AutoCloseable {
    public static final String BUCKET = "lake";
    public static final String REGION = "us-east-1";
    public static final String ACCESS_KEY = "test-access-key";
    public static final String SECRET_KEY = "test-secret-key";

    private final Process process;
    private final int port;

    private Minio(Process process, int port) {
        this.process = process;
        this.port = port;
    }

    /** Keeps its data and its log in the folder, and returns when it serves. */
    public static Minio start(Path folder) throws IOException, InterruptedException {
        Path data = folder.resolve("minio");
        Files.createDirectories(data.resolve(BUCKET));
        Path log = folder.resolve("minio.log");
        int port = freePort();
        ProcessBuilder builder = new ProcessBuilder(
                        engine("minio").resolve("bin/minio").toString(),
                        "server",
                        data.toString(),
                        "--address=127.0.0.1:" + port,
                        "--certs-dir=" + folder.resolve("minio-certs"))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment()
                .putAll(Map.of(
                        "MINIO_UPDATE",
                        "off",
                        "MINIO_BROWSER",
                        "off",
                        "MINIO_ROOT_USER",
                        ACCESS_KEY,
                        "MINIO_ROOT_PASSWORD",
                        SECRET_KEY));
        Minio minio = new Minio(builder.start(), port);
        Instant deadline = Instant.now().plusSeconds(120);
        while (!minio.isReady()) {
            if (!minio.process.isAlive() || Instant.now().isAfter(deadline)) {
                minio.close();
                throw new IOException("MinIO did not start: " + Files.readString(log));
            }
            Thread.sleep(50);
        }
        return minio;
    }

    /** The folder in which {@code .ci/engines} has installed a program. */
    public static Path engine(String name) {
        String engines = System.getenv("WEIR_ENGINES");
        return engines == null
                ? Path.of(System.getProperty("user.home"), ".cache/weir/engines", name)
                : Path.of(engines, name);
    }

    private static int freePort() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        }
    }

    private boolean isReady() {
        try {
            HttpURLConnection health = (HttpURLConnection)
                    URI.create(endpoint() + "/minio/health/cluster").toURL().openConnection();
            return health.getResponseCode() == 200;
        } catch (IOException notYet) {
            return false;
        }
    }

    public long pid() {
        return process.pid();
    }

    public int port() {
        return port;
    }

    public String endpoint() {
        return "http://127.0.0.1:" + port;
    }

    /** A lake under a prefix of the bucket. */
    public StoreLocation.Bucket location(String prefix) {
        return location(endpoint(), prefix);
    }

    /** The same, on any server that has this bucket and these keys. */
    public static StoreLocation.Bucket location(String endpoint, String prefix) {
        return new StoreLocation.Bucket(
                BUCKET, prefix, new S3Settings(endpoint, REGION, true, ACCESS_KEY, SECRET_KEY, null));
    }

    /** The {@code lake} and {@code s3} lines of a configuration. */
    public String yaml(String prefix) {
        return yaml(endpoint(), prefix);
    }

    /** The same, on any server that has this bucket and these keys. */
    public static String yaml(String endpoint, String prefix) {
        return "lake: s3://%s/%s\ns3: {endpoint: \"%s\", region: %s, access_key: %s, secret_key: %s}\n"
                .formatted(BUCKET, prefix, endpoint, REGION, ACCESS_KEY, SECRET_KEY);
    }

    /** The ids of the multipart uploads to one path that were neither completed nor aborted. */
    public static List<String> openUploads(StoreLocation.Bucket lake, String path) throws IOException {
        try (S3Connection s3 = new S3Connection(lake)) {
            return s3
                    .call(
                            path,
                            client -> client.listMultipartUploads(
                                    list -> list.bucket(BUCKET).prefix(s3.key(path))))
                    .uploads()
                    .stream()
                    .map(MultipartUpload::uploadId)
                    .toList();
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
