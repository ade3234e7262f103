package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Ports;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A real Trino on 127.0.0.1, with the Hive and Iceberg connectors. */
final class Trino implements AutoCloseable {
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final URI address;
    private final Process process;

    /** Takes each catalog's properties by its name. */
    Trino(Path folder, Map<String, String> catalogs) throws IOException, InterruptedException {
        Path home = Minio.engine("trino").resolve("opt/trino-server");
        int port = Ports.free();
        address = URI.create("http://127.0.0.1:" + port);
        Files.createDirectories(folder.resolve("etc/catalog"));
        Files.createDirectories(folder.resolve("plugin"));
        for (String plugin : List.of("hive", "iceberg")) {
            Files.createSymbolicLink(folder.resolve("plugin/" + plugin), home.resolve("plugin/" + plugin));
        }
        for (Map.Entry<String, String> catalog : catalogs.entrySet()) {
            Files.writeString(folder.resolve("etc/catalog/" + catalog.getKey() + ".properties"), catalog.getValue());
        }
        Files.writeString(folder.resolve("etc/config.properties"), """
                node.environment=test
                node.bind-ip=127.0.0.1
                node.internal-address=127.0.0.1
                http-server.http.port=%s
                discovery.uri=%s
                """.formatted(port, address));
        Path log = folder.resolve("trino.log");
        process = Programs.program(
                        log,
                        Path.of(System.getProperty("java.home"), "bin/java"),
                        "-Xmx2g",
                        "-XX:TieredStopAtLevel=1",
                        "-Djdk.attach.allowAttachSelf=true",
                        "-Dconfig=etc/config.properties",
                        "-cp",
                        home + "/lib/*",
                        "io.trino.server.TrinoServer")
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
    }

    static String catalogOf(WeirProcess weir) {
        return "connector.name=iceberg\niceberg.catalog.type=rest\niceberg.rest-catalog.uri=http://127.0.0.1:"
                + weir.httpPort() + "/iceberg\n";
    }

    /** Returns the first column. Throws {@link IOException} with Trino's message if the statement fails. */
    List<String> query(String catalog, String statement) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(address.resolve("/v1/statement"))
                .header("X-Trino-Catalog", catalog)
                .POST(HttpRequest.BodyPublishers.ofString(statement));
        List<String> rows = new ArrayList<>();
        while (true) {
            JsonNode page = new ObjectMapper()
                    .readTree(http.send(
                                    request.header("X-Trino-User", "test").build(),
                                    HttpResponse.BodyHandlers.ofString())
                            .body());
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
