package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.manifest.Manifest;
import io.weir.tests.support.Committed;
import io.weir.tests.support.SlowUpload;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server with the least heap that the manual allows. {@code bench/overload.py} keeps this up for minutes. */
@Tag("engines")
class OverloadIT {
    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = new WeirProcess(folder, "run", """
                commit_interval: 3s
                topics: {big: {views: {text: {columns: [{name: s, type: string}]}}}}
                """).withHeap("512m").start();
    }

    @AfterAll
    static void stop() throws Exception {
        weir.close();
    }

    @Test
    void requestsWithinTheLimitsAreAllStoredWithNoRestart() throws Exception {
        post(1, "{\"s\":\"x\"}\n".repeat(50_000).getBytes(UTF_8), 20);
        post(2, body(7, 8 << 20), 1);
        post(16, body(60, 1 << 20), 1);
        weir.cli("{}", "publish", "big", "--wait").success();

        assertThat(weir.log()).doesNotContain("OutOfMemoryError", "RESTARTING", "FAILED");
        assertThat(weir.err()).isEmpty();
        assertThat(Committed.in(weir.lake(), "big").segments().stream()
                        .mapToLong(Manifest.Segment::messages)
                        .sum())
                .isEqualTo(1_000_000 + 2 * 7 + 16 * 60 + 1);
    }

    @Test
    void slowUploadsHoldUpNobodyElseAndAStalledOneEndsBeforeAnIdleConnectionDoes() throws Exception {
        List<SlowUpload> uploads = new ArrayList<>();
        try (Socket idle = new Socket(InetAddress.getLoopbackAddress(), weir.httpPort())) {
            assertThat(askHealth(idle)).startsWith("HTTP/1.1 200");
            try (SlowUpload stalled = new SlowUpload(weir, "stalled")) {
                for (int count = 0; count < 600; count++) {
                    uploads.add(new SlowUpload(weir, "slow"));
                }

                assertThat(weir.get("/healthz").statusCode()).isEqualTo(200);
                assertThat(weir.post("other", "{}").statusCode()).isEqualTo(200);

                for (SlowUpload upload : uploads) {
                    assertThat(upload.finish()).contains(" 200 ");
                }
                assertThat(stalled.answer()).contains(" 408 ");
            }
            // That took 30 s, which is when an idle connection used to be closed.
            assertThat(askHealth(idle)).startsWith("HTTP/1.1 200");
        } finally {
            for (SlowUpload upload : uploads) {
                upload.close();
            }
        }
    }

    private static String askHealth(Socket socket) throws IOException {
        socket.getOutputStream().write("GET /healthz HTTP/1.1\r\nHost: weir\r\n\r\n".getBytes(UTF_8));
        byte[] answer = new byte[1024];
        return new String(answer, 0, Math.max(0, socket.getInputStream().read(answer)), UTF_8);
    }

    private static byte[] body(int messages, int bytesEach) {
        byte[] noise = new byte[(bytesEach - 16) / 4 * 3];
        new Random(1).nextBytes(noise);
        return ("{\"s\":\"" + Base64.getEncoder().encodeToString(noise) + "\"}\n")
                .repeat(messages)
                .getBytes(UTF_8);
    }

    /** Each request is repeated for as long as it is told to. */
    private static void post(int senders, byte[] body, int timesEach) throws Exception {
        Callable<Void> sender = () -> {
            for (int time = 0; time < timesEach; time++) {
                String key = UUID.randomUUID().toString();
                Wait.until("the body is taken", () -> {
                    int status = weir.post("big", body, "Idempotency-Key", key).statusCode();
                    assertThat(status).isIn(200, 429, 503);
                    return status == 200;
                });
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(senders);
        try {
            for (Future<Void> sent : threads.invokeAll(Collections.nCopies(senders, sender))) {
                sent.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
