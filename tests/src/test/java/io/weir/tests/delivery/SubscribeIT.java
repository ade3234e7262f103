package io.weir.tests.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.Publisher;
import io.weir.api.Received;
import io.weir.api.Subscriber;
import io.weir.api.WeirClient;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands and the typed client, against one real process. */
class SubscribeIT {
    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, """
                commit_interval: 1s
                topics:
                  one: {partitions: 1}
                  shown: {partitions: 1}
                  raw: {partitions: 1, format: bytes}
                """);
    }

    @AfterAll
    static void stop() throws Exception {
        weir.close();
    }

    private static String lines(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(number -> "{\"k\":" + number % 7 + ",\"n\":" + number + "}\n")
                .collect(Collectors.joining());
    }

    private static String subscribe(String... arguments) {
        return weir.cli(
                        "",
                        Stream.concat(Stream.of("subscribe"), Stream.of(arguments))
                                .toArray(String[]::new))
                .success();
    }

    @Test
    void maxAcknowledgesExactlyWhatItPrinted() {
        weir.cli(lines(0, 3000), "publish", "parts", "--key", "$.k", "--wait").success();
        weir.cli(lines(3000, 5000), "publish", "parts", "--key", "$.k").success();

        String printed = Stream.of("1", "1234", "765", "3000")
                .map(max -> subscribe("parts", "--group", "g", "--from", "earliest", "--max", max))
                .collect(Collectors.joining());

        assertThat(printed.lines().sorted())
                .isEqualTo(lines(0, 5000).lines().sorted().toList());
        assertThat(printed.lines().collect(Collectors.groupingBy(line -> line.substring(0, 6))))
                .isEqualTo(lines(0, 5000).lines().collect(Collectors.groupingBy(line -> line.substring(0, 6))));
    }

    @Test
    void startsAndResetsAtOffsetsAndTimes() throws Exception {
        weir.cli(lines(0, 5), "publish", "one", "--wait").success();
        String between = Instant.now().toString();
        weir.cli(lines(5, 10), "publish", "one").success();

        assertThat(subscribe("one", "--from", "0:3", "--max", "4")).isEqualTo(lines(3, 7));
        assertThat(subscribe("one", "--from", between, "--max", "1")).isEqualTo(lines(5, 6));
        assertThat(subscribe("one", "--from", between.replace("Z", "").replace('T', ' '), "--max", "1"))
                .isEqualTo(lines(5, 6));
        assertThat(subscribe("one", "--from", "2001-01-01", "--max", "1")).isEqualTo(lines(0, 1));
        assertThat(subscribe("one", "--group", "g", "--max", "0")).isEmpty();
        assertThat(weir.cli("", "group", "reset", "one", "g", "--to", "0:8").success())
                .isEqualTo("0:8\n");

        Cli resumed = weir.cli("", "subscribe", "one", "--group", "g", "--from", "earliest", "--max", "2");
        assertThat(resumed.success()).isEqualTo(lines(8, 10));
        assertThat(resumed.err()).contains("--from is ignored");
    }

    @Test
    void aWrongCallSaysWhatIsWrong() {
        assertThat(weir.cli("", "subscribe", "one", "--from", "yesterday"))
                .returns(2, Cli::exitCode)
                .extracting(Cli::err)
                .asString()
                .contains("found \"yesterday\"");
        assertThat(weir.cli("", "subscribe", "one", "--window", "0"))
                .returns(2, Cli::exitCode)
                .extracting(Cli::err)
                .asString()
                .contains("the window must be from 1");
        assertThat(weir.cli("", "subscribe", "one", "--from", "0:999"))
                .returns(1, Cli::exitCode)
                .extracting(Cli::err)
                .asString()
                .contains("not at 999");
        assertThat(weir.cli("", "group", "reset", "one", "nobody", "--to", "latest"))
                .isEqualTo(new Cli(1, "", "weir: topic one has no group \"nobody\"\n"));
        assertThat(weir.cli("", "group").exitCode()).isEqualTo(2);
    }

    @Test
    void anEnvelopeIsOneLineOfJson() throws Exception {
        try (WeirClient client = weir.client();
                Publisher json = client.publisher("shown").open();
                Publisher bytes = client.publisher("raw").open()) {
            json.publish("k\"é", "{\n\"a\": 1.50\r\n}".getBytes(UTF_8));
            bytes.publish(new byte[] {(byte) 0xff});
            bytes.publish("two\nlines".getBytes(UTF_8));
        }

        assertThat(subscribe("shown", "--from", "earliest", "--max", "1")).isEqualTo("{ \"a\": 1.50  }\n");
        String printed = subscribe("shown", "--from", "earliest", "--max", "1", "--envelope")
                + subscribe("raw", "--from", "earliest", "--max", "2", "--envelope");
        assertThat(printed.replaceAll("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{6}Z", "T"))
                .isEqualTo("""
                {"partition":0,"offset":0,"key":"k\\"é","ingested_at":"T","payload":{ "a": 1.50  }}
                {"partition":0,"offset":0,"key":null,"ingested_at":"T","payload_base64":"/w=="}
                {"partition":0,"offset":1,"key":null,"ingested_at":"T","payload":"two\\nlines"}
                """);
    }

    @Test
    void aSubscriberThatIsToldToStopLeavesNothingToRepeat() throws Exception {
        weir.cli(lines(0, 100), "publish", "signalled").success();
        Path out = folder.resolve("subscriber.out");
        Process subscriber = Cli.launcher(
                        folder,
                        "subscribe",
                        "signalled",
                        "--group",
                        "g",
                        "--from",
                        "earliest",
                        "--server",
                        weir.server())
                .redirectOutput(out.toFile())
                .start();
        try {
            Wait.until("all is printed", () -> Files.readAllLines(out).size() == 100);
        } finally {
            subscriber.destroy();
            subscriber.waitFor();
        }

        weir.cli(lines(100, 101), "publish", "signalled").success();
        assertThat(subscribe("signalled", "--group", "g", "--max", "1")).isEqualTo(lines(100, 101));
    }

    record Order(long id, BigDecimal total, Instant placed, LocalDate due, List<String> tags, Optional<String> note) {}

    @Test
    void recordsArriveAsSentAndOneThatDoesNotFitBecomesADeadLetter() throws Exception {
        Order order = new Order(
                Long.MAX_VALUE,
                new BigDecimal("12345678901234567.10"),
                Instant.parse("1969-12-31T23:59:59.999999Z"),
                LocalDate.of(2026, 3, 1),
                List.of("ı"),
                Optional.empty());
        CompletableFuture<Received<Order>> received = new CompletableFuture<>();
        try (WeirClient client = weir.client();
                Subscriber subscriber = client.subscriber("orders")
                        .group("g")
                        .maxDeliveries(2, "orders.dead")
                        .onFailure((delivery, cause) -> {})
                        .start(Order.class, received::complete);
                Publisher publisher = client.publisher("orders").open()) {
            publisher.publish("k", "{\"id\":1.5}".getBytes(UTF_8));
            publisher.publish("k", order);

            assertThat(received.get(2, TimeUnit.MINUTES))
                    .returns(order, Received::value)
                    .returns(Optional.of("k"), Received::key);
            subscriber.stop();
        }

        assertThat(subscribe("orders.dead", "--from", "earliest", "--max", "1", "--envelope"))
                .contains(
                        "\"key\":\"k\"",
                        "\"weir-deliveries\":\"2\"",
                        "\"weir-topic\":\"orders\"",
                        "\"payload\":{\"id\":1.5}}");
    }
}
