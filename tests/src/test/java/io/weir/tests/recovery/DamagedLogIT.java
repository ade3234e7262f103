package io.weir.tests.recovery;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class DamagedLogIT {
    private static final String TOPICS = "topics: {last: {partitions: 1}, middle: {partitions: 1}}\n";

    @Test
    void aFlippedBitCostsOneMessageWhoseOffsetIsNamedAndNeverGivenAgain(@TempDir Path folder) throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder, TOPICS + "commit_interval: 1h")) {
            for (int first = 0; first < 500; first += 100) {
                String body = IntStream.range(first, first + 100)
                        .mapToObj(n -> "{\"n\":" + n + "}\n")
                        .collect(Collectors.joining());
                assertThat(weir.post("last", body).statusCode()).isEqualTo(200);
                assertThat(weir.post("middle", body).statusCode()).isEqualTo(200);
            }
            weir.kill();
            flipBitOfMessage(weir, "last", 499);
            flipBitOfMessage(weir, "middle", 250);
            assertThat(offline(weir, "verify").exitCode()).isEqualTo(1);

            weir.configure(TOPICS + "commit_interval: 200ms");
            weir.start();

            assertThat(weir.err()).contains("topic last is damaged", "lost: offset 499 of partition 0");
            Wait.until("status has it", () -> status(weir).contains("lost: offset 250 of partition 0"));
            assertThat(status(weir)).contains("\"damage\"");
            weir.cli("{\"n\":500}", "publish", "last", "--wait").success();
            assertThat(Committed.in(weir.lake(), "last").messages())
                    .hasSize(500)
                    .allSatisfy(message -> assertThat(message.payload()).isEqualTo("{\"n\":" + message.offset() + "}"));
            weir.cli("", "drop", "topic", "middle").success();
            assertThat(offline(weir, "verify").exitCode()).isEqualTo(1);

            assertThat(offline(weir, "repair", "--yes").success())
                    .contains("gone from the topic: offset 499 of partition 0");

            assertThat(offline(weir, "verify").success()).endsWith("ok\n");
            Wait.until("the problem is gone", () -> !status(weir).contains("\"damage\""));
            weir.cli("{\"n\":501}", "publish", "last", "--wait").success();
        }
    }

    private static String status(WeirProcess weir) throws Exception {
        return weir.get("/v1/status").body();
    }

    private static Cli offline(WeirProcess weir, String... arguments) throws Exception {
        return Cli.process(weir.folder(), arguments);
    }

    private static void flipBitOfMessage(WeirProcess weir, String topic, int n) throws IOException {
        Path chunk = new FolderStore(weir.lake())
                .list(Layout.SHARED_LOGS).stream()
                        .filter(file -> file.path().endsWith(".log") && file.bytes() > 0)
                        .map(file -> weir.lake().resolve(file.path()))
                        .findAny()
                        .orElseThrow();
        byte[] bytes = Files.readAllBytes(chunk);
        String text = new String(bytes, ISO_8859_1);
        String message = "{\"n\":" + n + "}";
        // The topics took turns.
        bytes[topic.equals("last") ? text.indexOf(message) : text.lastIndexOf(message)] ^= 1;
        Files.write(chunk, bytes);
    }
}
