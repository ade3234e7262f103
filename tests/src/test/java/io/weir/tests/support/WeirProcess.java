package io.weir.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A real {@code weir run} or {@code weir agent} in a folder. It keeps its ports when it is started again. */
public final class WeirProcess implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Path folder;
    private final String command;
    private final int grpcPort = Ports.free();
    private final int httpPort = Ports.free();
    private int kafkaPort;
    private String yaml;
    private String heap = "1g";
    private Process process;

    /** Writes {@code weir.yaml}, and starts nothing. */
    public WeirProcess(Path folder, String command, String yaml) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.command = command;
        configure(yaml);
    }

    /** Starts {@code weir run}, and returns when it is ready. */
    public static WeirProcess run(Path folder, String yaml) throws Exception {
        return new WeirProcess(folder, "run", yaml).start();
    }

    /** Replaces the configuration. This adds {@code listen}, and {@code lake: ./lake} unless a lake is named. */
    public void configure(String yaml) throws IOException {
        this.yaml = yaml;
        String lake = yaml.lines().anyMatch(line -> line.startsWith("lake:")) ? "" : "lake: ./lake\n";
        Files.writeString(
                config(),
                yaml + "\n" + lake + "listen: {grpc: \"" + server() + "\", http: \"127.0.0.1:" + httpPort + "\""
                        + (kafkaPort == 0 ? "" : ", kafka: " + kafkaPort) + "}\n");
    }

    /** Opens Kafka's port too, from the next start. */
    public WeirProcess withKafka() throws IOException {
        kafkaPort = Ports.free();
        configure(yaml);
        return this;
    }

    /** For {@code bootstrap.servers}. */
    public String kafka() {
        return "127.0.0.1:" + kafkaPort;
    }

    public WeirProcess withHeap(String size) {
        heap = size;
        return this;
    }

    public WeirProcess start() throws Exception {
        launch();
        Wait.until("Weir is ready", () -> {
            assertThat(process.isAlive())
                    .as("Weir is running; it said: %s", err())
                    .isTrue();
            return Files.readString(folder.resolve("out")).contains("ready");
        });
        return this;
    }

    /** Starts it without waiting. */
    public void launch() throws IOException {
        process = Cli.launcher(folder, ClassArchive.options() + " -Xmx" + heap, List.of(command))
                .redirectOutput(folder.resolve("out").toFile())
                .redirectError(folder.resolve("err").toFile())
                .start();
    }

    /** {@code kill -9}. */
    public void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    /** Sends SIGTERM, and returns the exit code. */
    public int terminate() throws Exception {
        process.destroy();
        return awaitExit();
    }

    /** Sends SIGTERM. */
    public void signalStop() {
        process.destroy();
    }

    public int awaitExit() throws Exception {
        Wait.until("Weir ends", () -> !process.isAlive());
        return process.exitValue();
    }

    public long pid() {
        return process.pid();
    }

    public Path folder() {
        return folder;
    }

    public Path config() {
        return folder.resolve("weir.yaml");
    }

    public Path lake() {
        return folder.resolve("lake");
    }

    /** What it has written to standard error since its last start. */
    public String err() throws IOException {
        return Files.readString(folder.resolve("err"));
    }

    /** Its log file, through all its starts. */
    public String log() throws IOException {
        StringBuilder text = new StringBuilder();
        try (Stream<Path> files = Files.list(folder.resolve("logs"))) {
            for (Path file :
                    files.filter(file -> file.toString().endsWith(".log")).toList()) {
                text.append(Files.readString(file));
            }
        }
        return text.toString();
    }

    /** For {@code --server}. */
    public String server() {
        return "127.0.0.1:" + grpcPort;
    }

    public int httpPort() {
        return httpPort;
    }

    public WeirClient client() {
        return WeirClient.connect(server());
    }

    /** Runs a client command against it, in this JVM. */
    public Cli cli(String input, String... arguments) {
        // A busy machine can take longer than the default to load the client's classes.
        boolean streams = Set.of("publish", "subscribe").contains(arguments[0])
                && !List.of(arguments).contains("--connect-timeout");
        Stream<String> options =
                streams ? Stream.of("--server", server(), "--connect-timeout", "2m") : Stream.of("--server", server());
        return Cli.inProcess(input, Stream.concat(Stream.of(arguments), options).toArray(String[]::new));
    }

    /** Publishes over HTTP. Headers are names and values in turn. */
    public HttpResponse<String> post(String topic, byte[] body, String... headers)
            throws IOException, InterruptedException {
        return send(request("/v1/topics/" + topic + "/messages", headers)
                .POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    }

    public HttpResponse<String> post(String topic, String body, String... headers)
            throws IOException, InterruptedException {
        return post(topic, body.getBytes(UTF_8), headers);
    }

    public HttpResponse<String> get(String path, String... headers) throws IOException, InterruptedException {
        return send(request(path, headers));
    }

    public HttpResponse<String> options(String path, String... headers) throws IOException, InterruptedException {
        return send(request(path, headers).method("OPTIONS", HttpRequest.BodyPublishers.noBody()));
    }

    private HttpRequest.Builder request(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + httpPort + path));
        return headers.length == 0 ? request : request.headers(headers);
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() throws InterruptedException {
        if (process != null) {
            kill();
        }
    }
}
