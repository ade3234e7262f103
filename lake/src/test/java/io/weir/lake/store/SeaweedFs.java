package io.weir.lake.store;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real SeaweedFS on 127.0.0.1, whose S3 gateway has the bucket and the keys that {@link Minio} names. */
public final class SeaweedFs implements AutoCloseable {
    private final Process process;
    private final String endpoint;

    /** Keeps its data and its log in the folder, and returns when it stores. */
    public SeaweedFs(Path folder) throws IOException, InterruptedException {
        Path log = Files.createDirectories(folder).resolve("weed.log");
        List<String> command = new ArrayList<>(List.of(
                Minio.engine("seaweedfs").resolve("bin/weed").toString(),
                "server",
                "-s3",
                "-dir=" + folder,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-s3.ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-s3.port.iceberg=0",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=50"));
        List<ServerSocket> ports = new ArrayList<>();
        for (String flag : List.of(
                "s3.port",
                "s3.port.grpc",
                "master.port",
                "master.port.grpc",
                "volume.port",
                "volume.port.grpc",
                "filer.port",
                "filer.port.grpc")) {
            ports.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            command.add("-" + flag + "=" + ports.get(ports.size() - 1).getLocalPort());
        }
        for (ServerSocket port : ports) {
            port.close();
        }
        endpoint = "http://127.0.0.1:" + ports.get(0).getLocalPort();
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment()
                .putAll(Map.of("AWS_ACCESS_KEY_ID", Minio.ACCESS_KEY, "AWS_SECRET_ACCESS_KEY", Minio.SECRET_KEY));
        process = builder.start();
        Instant deadline = Instant.now().plusSeconds(120);
        while (!isReady()) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                close();
                throw new IOException("SeaweedFS did not start: " + Files.readString(log));
            }
            Thread.sleep(200);
        }
    }

    private boolean isReady() {
        try (S3Connection s3 = new S3Connection(Minio.location(endpoint, ""));
                Store store = Minio.location(endpoint, "").open()) {
            if (s3.call("", client -> client.listBuckets()).buckets().isEmpty()) {
                s3.call("", client -> client.createBucket(bucket -> bucket.bucket(Minio.BUCKET)));
            }
            store.put("ready", new byte[1 << 16]);
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    public String endpoint() {
        return endpoint;
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
