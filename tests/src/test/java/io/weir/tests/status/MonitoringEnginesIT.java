package io.weir.tests.status;

import static io.weir.tests.status.Shop.ADMIN;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Certificate;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The status page in Chromium and the metrics in promtool, of a Weir on MinIO. */
@Tag("engines")
class MonitoringEnginesIT {
    @TempDir
    static Path folder;

    private static Minio minio;
    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        minio = Minio.start(folder);
        weir = WeirProcess.run(folder.resolve("job"), minio.yaml("shop") + Shop.CONFIG);
        Shop.fill(weir);
        weir.cli(
                        "",
                        "subscribe",
                        "orders",
                        "--group",
                        "<b>billing</b>",
                        "--from",
                        "earliest",
                        "--max",
                        "1",
                        "--token",
                        ADMIN)
                .success();
    }

    @AfterAll
    static void stop() throws InterruptedException {
        try {
            if (weir != null) {
                weir.close();
            }
        } finally {
            minio.close();
        }
    }

    @Test
    void thePageAsksForATokenAndShowsPayloadsAsText() throws Exception {
        String origin = "http://127.0.0.1:" + weir.httpPort() + "/";
        try (Browser browser = new Browser(folder)) {
            browser.open(origin);
            browser.awaitText("asks for a token");
            browser.enter("#token", "wrong");
            browser.awaitText("not one of this Weir's");
            assertThat(browser.text()).doesNotContain("orders");

            browser.enter("#token", Shop.PUBLISHER);
            browser.awaitText("needs the subscribe right");
            assertThat(browser.text()).contains("orders").doesNotContain("payments", "onerror");
            browser.click("#forget");
            browser.awaitText("asks for a token");

            browser.enter("#token", ADMIN);
            browser.awaitText("topic payments is held");
            browser.awaitText(Shop.MARKUP);
            assertThat(browser.text()).contains("<b>billing</b>", "view amounts lacks 1 message");
            assertThat(browser.evaluate("document.querySelectorAll('img, td *:not(.text), .text *').length")
                            .asInt())
                    .isZero();

            Shop.publish(weir, "orders", "{\"total\": 100}\n".repeat(1000)).success();
            browser.awaitText("1,004 stored");
            assertThat(browser.evaluate("document.querySelector('[data-topic=orders] polyline').getBBox().height")
                            .asDouble())
                    .isPositive();
            assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                    .isNotEmpty()
                    .allMatch(address -> address.asText().startsWith(origin));
            assertThat(browser.console()).isNotEmpty().allMatch(line -> line.contains("status of 401"));
            Files.write(Cli.ROOT.resolve("job/target/status.png"), browser.screenshot());
        }
    }

    @Test
    void thePageGuidesAndKeepsUpThroughAnAgentWithTls() throws Exception {
        Certificate tls = Certificate.create(folder);
        String shared = minio.yaml("page") + tls.yaml()
                + "commit_interval: 1s\nauth: {tokens: [{token: t, publish: ['*'], admin: ['*']}]}\n";
        try (WeirProcess job = WeirProcess.run(folder.resolve("empty"), shared);
                WeirProcess agent = new WeirProcess(folder.resolve("agent"), "agent", shared).start();
                Browser browser = new Browser(Files.createDirectories(folder.resolve("second")))) {
            browser.open("https://127.0.0.1:" + agent.httpPort() + "/");
            browser.awaitText("asks for a token");
            browser.enter("#token", "t");
            browser.awaitText("curl");
            ProcessBuilder firstStep = new ProcessBuilder(
                    "bash",
                    "-c",
                    browser.evaluate("document.querySelector('pre').innerText").asText());
            firstStep
                    .environment()
                    .putAll(Map.of(
                            "WEIR_TOKEN",
                            "t",
                            "CURL_CA_BUNDLE",
                            tls.certificate().toString(),
                            "NO_PROXY",
                            "*",
                            "no_proxy",
                            "*"));
            assertThat(Cli.run(firstStep).success()).contains("\"accepted\":1");

            job.configure(shared + "topics: {"
                    + IntStream.range(0, 10)
                            .mapToObj(n -> "quiet" + n + ": {partitions: 1}, ")
                            .collect(Collectors.joining())
                    + "shop: {views: {v: {columns: [{name: total, type: long}]}}}}");
            Cli.inProcess("", "apply", "-c", job.config().toString(), "--token", "t")
                    .success();
            String orders = IntStream.range(0, 10_000)
                    .mapToObj(n -> "{\"total\":" + (n % 50 < 13 ? "\"n/a " + n + "\"" : n) + "}\n")
                    .collect(Collectors.joining());
            Cli.inProcess(
                            orders,
                            "publish",
                            "shop",
                            "--wait",
                            "-c",
                            agent.config().toString(),
                            "--token",
                            "t")
                    .success();
            browser.awaitText("26% rejected");
            browser.awaitText("Latest rejects of");
            assertThat(browser.text())
                    .contains("12 topics · 1 to look at", "Next offset", "complete until", "Ingested");
            assertThat(browser.evaluate("document.querySelector('section').dataset.topic")
                            .asText())
                    .isEqualTo("shop");
            assertThat(browser.evaluate("document.querySelectorAll('.causes tr').length")
                            .asInt())
                    .isEqualTo(2);

            browser.evaluate("getSelection().selectAllChildren(document.querySelector('section h2'))");
            browser.awaitText("Paused while its text is selected: shop");
            Cli.run(firstStep).success();
            browser.awaitText("2 stored");
            assertThat(browser.evaluate("getSelection().toString()").asText()).startsWith("shop");
            browser.evaluate("getSelection().removeAllRanges()");

            browser.emulateWidth(360);
            assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                    .isEqualTo(360);
            assertThat(
                            browser.evaluate(
                                    "[...document.querySelectorAll('.views td')].map(cell => {"
                                            + " const range = new Range(); range.selectNodeContents(cell); return range.getClientRects().length; })"))
                    .isNotEmpty()
                    .allMatch(lines -> lines.asInt() == 1);
            Files.write(Cli.ROOT.resolve("job/target/status-phone.png"), browser.screenshot());

            assertOutageShows(browser, agent);

            browser.enter("#filter", "QUIET3");
            assertThat(browser.text()).contains("quiet3").doesNotContain("quiet4");
            agent.kill();
            browser.click("#forget");
            assertThat(browser.text()).contains("asks for a token").doesNotContain("quiet3");
        }
    }

    private static void assertOutageShows(Browser browser, WeirProcess agent) throws Exception {
        agent.kill();
        browser.awaitText("Weir does not answer");
        browser.evaluate("scrollTo(0, document.body.scrollHeight)");
        assertThat(browser.evaluate(
                                "scrollY > 1000 && document.getElementById('notice').getBoundingClientRect().top >= 0")
                        .asBoolean())
                .isTrue();
        String lines = "document.querySelector('section svg').querySelectorAll('polyline').length";
        int before = browser.evaluate(lines).asInt();
        agent.start();
        Wait.until(
                "the chart goes on after a break", () -> browser.evaluate(lines).asInt() > before);
    }

    @Test
    void promtoolAcceptsTheMetricsTheAlertsAndTheDashboardsQueries() throws Exception {
        Path metrics = Files.writeString(folder.resolve("metrics"), Shop.get(weir, "/metrics", ADMIN));
        Cli.run(promtool("check", "metrics").redirectInput(metrics.toFile())).success();
        Cli.run(promtool(
                        "test",
                        "rules",
                        Cli.ROOT.resolve("deploy/prometheus/alerts_test.yaml").toString()))
                .success();

        ObjectMapper json = new ObjectMapper();
        List<String> queries = json.readTree(
                        Cli.ROOT.resolve("deploy/grafana/weir.json").toFile())
                .findValuesAsText("expr");
        List<Map<String, String>> rules = queries.stream()
                .map(query -> Map.of("record", "panel", "expr", query.replace("$__rate_interval", "1m")))
                .toList();
        Path panels = folder.resolve("panels.json");
        json.writeValue(panels.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", rules))));
        assertThat(Cli.run(promtool("check", "rules", "--lint=none", panels.toString()))
                        .success())
                .contains(queries.size() + " rules found");
    }

    private static ProcessBuilder promtool(String... arguments) {
        return new ProcessBuilder(Stream.concat(
                        Stream.of(
                                Minio.engine("promtool").resolve("bin/promtool").toString()),
                        Stream.of(arguments))
                .toList());
    }
}
