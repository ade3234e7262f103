package io.weir.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.LiveHeap;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Wait;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The cluster of {@code deploy/local-cluster}, on free ports and in a folder of its own. */
final class LocalCluster implements AutoCloseable {
    static final String JOB_MANAGER = "jobmanager";
    static final List<String> TASK_MANAGERS = List.of("taskmanager-1", "taskmanager-2");

    /** In MinIO, which Flink reaches only through the plugin that Weir ships. */
    static final String SAVEPOINTS = "s3://lake/savepoints";

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Pattern SUBMITTED = Pattern.compile("JobID (\\p{XDigit}{32})");

    private final Path folder;
    private final int s3Port = Ports.free();
    private final int restPort = Ports.free();
    private final int rpcPort = Ports.free();

    /** Starts nothing. */
    LocalCluster(Path folder) {
        this.folder = folder;
    }

    /** Waits on a condition that costs the cluster a request. */
    static void poll(String what, Callable<Boolean> condition) throws Exception {
        Wait.until(what, Duration.ofMillis(250), condition);
    }

    Cli script(String... arguments) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(Stream.of(Cli.ROOT.resolve("deploy/local-cluster").toString()), Stream.of(arguments))
                        .toList());
        builder.environment().put("WEIR_CLUSTER_DIR", folder.toString());
        builder.environment().put("WEIR_CLUSTER_PORTS", s3Port + " " + restPort + " " + rpcPort);
        builder.environment().put("JDK_JAVA_OPTIONS", Cli.QUICK_START + " -XX:+UseSerialGC");
        return Cli.run(builder);
    }

    int s3Port() {
        return s3Port;
    }

    Path logs() {
        return folder.resolve("logs");
    }

    /** {@code flink run}, detached. */
    Cli run(Path config, String... options) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(List.of("flink", "run", "-d"));
        arguments.addAll(List.of(options));
        arguments.addAll(
                List.of(Cli.ROOT.resolve("job/target/weir-job.jar").toString(), "--config", config.toString()));
        return script(arguments.toArray(String[]::new));
    }

    /** Returns the job's id. */
    String submit(Path config, String... options) throws IOException, InterruptedException {
        String out = run(config, options).success();
        Matcher id = SUBMITTED.matcher(out);
        assertThat(id.find()).as(out).isTrue();
        return id.group(1);
    }

    /** Returns what Flink's SQL client prints. */
    String batchQuery(String query) throws IOException, InterruptedException {
        Path script = Files.writeString(folder.resolve("query.sql"), """
                SET 'execution.runtime-mode' = 'batch';
                SET 'sql-client.execution.result-mode' = 'tableau';
                """ + query + ";\n");
        Path flink = Minio.engine("flink");
        ProcessBuilder client = new ProcessBuilder(
                flink.resolve("bin/sql-client.sh").toString(),
                "-Dsql-gateway.endpoint.rest.address=127.0.0.1",
                "-Dsql-gateway.endpoint.rest.bind-address=127.0.0.1",
                "--history",
                folder.resolve("history").toString(),
                "--file",
                script.toString());
        client.environment().put("FLINK_HOME", flink.toString());
        client.environment().put("FLINK_CONF_DIR", folder.resolve("conf").toString());
        client.environment().put("FLINK_LOG_DIR", logs().toString());
        client.environment().put("JDK_JAVA_OPTIONS", Cli.QUICK_START);
        return Cli.run(client).success();
    }

    String state(String job) throws IOException, InterruptedException {
        return get("/jobs/" + job + "/status").get("status").asText();
    }

    void awaitState(String job, String state) throws Exception {
        poll("the job is " + state, () -> state(job).equals(state));
    }

    /** The task managers that run the job's source readers. */
    List<String> hostsOfReaders(String job) throws IOException, InterruptedException {
        String source = get("/jobs/" + job).at("/vertices/0/id").asText();
        return get("/jobs/" + job + "/vertices/" + source).findValuesAsText("taskmanager-id");
    }

    /** The stack traces of the job's failures, the latest first. */
    List<String> failures(String job) throws IOException, InterruptedException {
        return get("/jobs/" + job + "/exceptions?maxExceptions=100").findValuesAsText("stacktrace");
    }

    /** Returns the savepoint's location. */
    String savepoint(String job) throws Exception {
        return awaitSavepoint(job, "savepoints", "target-directory");
    }

    String stopWithSavepoint(String job) throws Exception {
        String savepoint = awaitSavepoint(job, "stop", "targetDirectory");
        awaitState(job, "FINISHED");
        return savepoint;
    }

    private String awaitSavepoint(String job, String action, String targetField) throws Exception {
        String body = JSON.writeValueAsString(Map.of(targetField, SAVEPOINTS));
        JsonNode trigger = JSON.readTree(send("POST", "/jobs/" + job + "/" + action, body));
        String path =
                "/jobs/" + job + "/savepoints/" + trigger.required("request-id").asText();
        poll("the savepoint is taken", () -> get(path).hasNonNull("operation"));
        JsonNode result = get(path).get("operation");
        assertThat(result.has("location")).as("%s", result).isTrue();
        return result.get("location").asText();
    }

    /** Returns before the job has ended. */
    void cancel(String job) throws IOException, InterruptedException {
        send("PATCH", "/jobs/" + job + "?mode=cancel", "");
    }

    void signal(String part, String signal) throws IOException, InterruptedException {
        Cli.run(new ProcessBuilder("bash", "-c", "kill -s \"$0\" \"$1\"", signal, "" + pid(part)))
                .success();
    }

    long pid(String part) throws IOException {
        return Long.parseLong(
                Files.readString(folder.resolve(part).resolve("pid")).strip());
    }

    List<String> registeredTaskManagers() throws IOException, InterruptedException {
        return get("/taskmanagers").findValuesAsText("id");
    }

    List<String> threads(String taskManager) throws IOException, InterruptedException {
        return LiveHeap.jcmd(pid(taskManager), "Thread.print")
                .lines()
                .filter(line -> line.startsWith("\""))
                .map(line -> line.substring(1, line.indexOf('"', 1)))
                .toList();
    }

    /** Flink's REST pages about the cluster and each of its jobs, by path. */
    Map<String, String> pages() throws IOException, InterruptedException {
        List<String> paths = new ArrayList<>(
                List.of("/jobs/overview", "/jobmanager/config", "/jobmanager/environment", "/jobmanager/thread-dump"));
        for (String taskManager : registeredTaskManagers()) {
            paths.addAll(List.of("/taskmanagers/" + taskManager, "/taskmanagers/" + taskManager + "/thread-dump"));
        }
        for (String job : get("/jobs").findValuesAsText("id")) {
            Stream.of("", "/plan", "/config", "/accumulators", "/exceptions?maxExceptions=100")
                    .forEach(page -> paths.add("/jobs/" + job + page));
            if (!get("/jobs/" + job).path("job-type").asText().equals("BATCH")) {
                paths.add("/jobs/" + job + "/checkpoints");
            }
        }
        Map<String, String> pages = new TreeMap<>();
        for (String path : paths) {
            pages.put(path, send("GET", path, ""));
        }
        return pages;
    }

    JsonNode get(String path) throws IOException, InterruptedException {
        return JSON.readTree(send("GET", path, ""));
    }

    private String send(String method, String path, String body) throws IOException, InterruptedException {
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + restPort + path))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as("%s: %s", path, response.body()).isBetween(200, 299);
        return response.body();
    }

    @Override
    public void close() throws IOException, InterruptedException {
        script("stop").success();
    }
}
