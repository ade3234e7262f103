package io.weir.tests.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Wait;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A headless Chromium, driven by the WebDriver protocol. {@code .ci/engines chromium} installs it. */
final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String ENTER = "\uE007";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String url;

    Browser(Path folder) throws Exception {
        Path programs = Minio.engine("chromium").resolve("bin");
        Path log = folder.resolve("chromedriver.log");
        int port = Ports.free();
        ProcessBuilder builder = new ProcessBuilder(
                        programs.resolve("chromedriver").toString(), "--port=" + port)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("TMPDIR", folder.toString());
        driver = builder.start();
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--hide-scrollbars",
                "--window-size=1000,960",
                "--user-data-dir=" + folder.resolve("profile")));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        Map<String, ?> wanted = Map.of(
                "acceptInsecureCerts",
                true,
                "goog:chromeOptions",
                Map.of("binary", programs.resolve("chromium").toString(), "args", flags),
                "goog:loggingPrefs",
                Map.of("browser", "ALL"));
        url = "http://127.0.0.1:" + port + "/session";
        try {
            Wait.until("ChromeDriver serves", () -> Files.readString(log).contains("started successfully"));
            url += "/"
                    + call("POST", "", Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                            .get("sessionId")
                            .asText();
        } catch (Exception | AssertionError e) {
            kill();
            throw e;
        }
    }

    void open(String address) throws Exception {
        call("POST", "/url", Map.of("url", address));
    }

    JsonNode evaluate(String expression) throws Exception {
        return call("POST", "/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
    }

    /** A window cannot be as narrow as a phone. */
    void emulateWidth(int pixels) throws Exception {
        call(
                "POST",
                "/goog/cdp/execute",
                Map.of(
                        "cmd",
                        "Emulation.setDeviceMetricsOverride",
                        "params",
                        Map.of("width", pixels, "height", 700, "deviceScaleFactor", 1, "mobile", true)));
    }

    /** What a person can read. */
    String text() throws Exception {
        return evaluate("document.body.innerText").asText();
    }

    void awaitText(String text) throws Exception {
        Wait.until("the page says " + text, () -> text().contains(text));
    }

    void enter(String selector, String text) throws Exception {
        call("POST", element(selector) + "/value", Map.of("text", text + ENTER));
    }

    void click(String selector) throws Exception {
        call("POST", element(selector) + "/click", Map.of());
    }

    /** The console's lines, which include each breach of the content security policy. */
    List<String> console() throws Exception {
        return call("POST", "/se/log", Map.of("type", "browser")).findValuesAsText("message");
    }

    byte[] screenshot() throws Exception {
        return Base64.getDecoder().decode(call("GET", "/screenshot", Map.of()).asText());
    }

    private String element(String selector) throws Exception {
        return "/element/"
                + call("POST", "/element", Map.of("using", "css selector", "value", selector))
                        .elements()
                        .next()
                        .asText();
    }

    private JsonNode call(String method, String path, Map<String, ?> body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + path))
                .method(
                        method,
                        method.equals("POST")
                                ? HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body))
                                : HttpRequest.BodyPublishers.noBody())
                .build();
        HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return JSON.readTree(response.body()).get("value");
    }

    @Override
    public void close() throws Exception {
        try {
            call("DELETE", "", Map.of());
        } finally {
            kill();
        }
    }

    private void kill() {
        List<ProcessHandle> processes = Stream.concat(driver.descendants(), Stream.of(driver.toHandle()))
                .toList();
        processes.forEach(ProcessHandle::destroyForcibly);
        driver.onExit().join();
    }
}
