package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.sql.query.Statements;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Programs;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A real Trino on 127.0.0.1, with the Hive and Iceberg connectors. Or Presto, which starts and speaks alike. */
public final class Trino implements AutoCloseable {
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String headerPrefix;
    private final URI address;
    private final Process process;
    private final Instant discoveredBy;

    /** Takes each catalog's properties by its name. */
    public Trino(Path folder, Map<String, String> catalogs) throws IOException, InterruptedException {
        this(
                folder,
                catalogs,
                "Trino",
                List.of("hive", "iceberg"),
                Path.of(System.getProperty("java.home"), "bin/java"),
                "io.trino.server.TrinoServer");
    }

    static Trino presto(Path folder, Map<String, String> catalogs) throws IOException, InterruptedException {
        return new Trino(
                folder,
                catalogs,
                "Presto",
                List.of("hive-hadoop2"),
                Minio.engine("presto").resolve("bin/java"),
                "com.facebook.presto.server.PrestoServer");
    }

    private Trino(
            Path folder,
            Map<String, String> catalogs,
            String product,
            List<String> plugins,
            Path java,
            String mainClass)
            throws IOException, InterruptedException {
        String name = product.toLowerCase(Locale.ROOT);
        Path home = Minio.engine(name).resolve("opt/" + name + "-server");
        headerPrefix = "X-" + product;
        int port = Ports.free();
        address = URI.create("http://127.0.0.1:" + port);
        Files.createDirectories(folder.resolve("etc/catalog"));
        Files.createDirectories(folder.resolve("plugin"));
        for (String plugin : plugins) {
            Files.createSymbolicLink(folder.resolve("plugin/" + plugin), home.resolve("plugin/" + plugin));
        }
        for (Map.Entry<String, String> catalog : catalogs.entrySet()) {
            Files.writeString(folder.resolve("etc/catalog/" + catalog.getKey() + ".properties"), catalog.getValue());
        }
        Files.writeString(
                folder.resolve("etc/config.properties"),
                """
                node.environment=test
                node.bind-ip=127.0.0.1
                node.internal-address=127.0.0.1
                http-server.http.port=%s
                discovery.uri=%s
                """.formatted(port, address) + (name.equals("presto") ? "discovery-server.enabled=true\n" : ""));
        Path log = folder.resolve("trino.log");
        process = Programs.program(
                        log,
                        java,
                        "-Xmx2g",
                        "-XX:TieredStopAtLevel=1",
                        "-Djdk.attach.allowAttachSelf=true",
                        "-Dconfig=etc/config.properties",
                        "-cp",
                        home + "/lib/*",
                        mainClass)
                .start();
        try {
            while (!Files.readString(log).contains("SERVER STARTED")) {
                assertThat(process.waitFor(200, TimeUnit.MILLISECONDS))
                        .as(Files.readString(log))
                        .isFalse();
            }
        } catch (InterruptedException e) {
            close();
            throw e;
        }
        discoveredBy = Instant.now().plusSeconds(60);
    }

    /** The properties of a catalog whose files are in a test's MinIO. */
    public static String s3(String endpoint) {
        return """
                hive.s3.endpoint=%s
                hive.s3.region=%s
                hive.s3.path-style-access=true
                hive.s3.aws-access-key=%s
                hive.s3.aws-secret-key=%s
                """.formatted(endpoint, Minio.REGION, Minio.ACCESS_KEY, Minio.SECRET_KEY);
    }

    public static String catalogOf(WeirProcess weir) {
        return "connector.name=iceberg\niceberg.security=read_only\niceberg.catalog.type=rest\niceberg.rest-catalog.uri=http://127.0.0.1:"
                + weir.httpPort() + "/iceberg\n";
    }

    /** Returns the first column of each statement's answer, a row on each line. */
    String run(String catalog, String statements) throws IOException, InterruptedException {
        List<String> rows = new ArrayList<>();
        for (String statement : Statements.split(statements).all()) {
            rows.addAll(query(catalog, statement));
        }
        return String.join("\n", rows);
    }

    /** Returns the first column. Throws {@link IOException} with Trino's message if the statement fails. */
    public List<String> query(String catalog, String statement) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(address.resolve("/v1/statement"))
                .header(headerPrefix + "-Catalog", catalog)
                .header(headerPrefix + "-Time-Zone", "UTC")
                .POST(HttpRequest.BodyPublishers.ofString(statement));
        List<String> rows = new ArrayList<>();
        while (true) {
            JsonNode page = new ObjectMapper()
                    .readTree(http.send(
                                    request.header(headerPrefix + "-User", "test")
                                            .build(),
                                    HttpResponse.BodyHandlers.ofString())
                            .body());
            // For some seconds after it has started, the server has not discovered itself as a worker.
            if (page.at("/error/errorName").asText().equals("NO_NODES_AVAILABLE")
                    && Instant.now().isBefore(discoveredBy)) {
                Thread.sleep(500);
                return query(catalog, statement);
            }
            if (page.has("error")) {
                throw new IOException(page.at("/error/message").asText() + " ("
                        + page.at("/error/failureInfo/cause/message").asText() + ")");
            }
            page.path("data").forEach(row -> rows.add(row.get(0).asText()));
            if (!page.has("nextUri")) {
                return rows;
            }
            request = HttpRequest.newBuilder(URI.create(page.get("nextUri").asText()));
        }
    }

    @Override
    public void close() {
        Programs.kill(process);
    }
}
