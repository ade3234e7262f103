package io.weir.tests.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.WeirProcess;
import java.io.BufferedOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The protocol as someone outside Java meets it. */
@Tag("engines")
class PythonIT {
    private static final Path PROTO = Cli.ROOT.resolve("api/src/main/proto");

    @TempDir
    Path folder;

    @Test
    void theProtocolPassesBufLint() throws Exception {
        Cli.run(new ProcessBuilder(Minio.engine("grpc").resolve("bin/buf").toString(), "lint")
                        .directory(PROTO.toFile()))
                .success();
    }

    @Test
    void theExamplesPublishAndConsumeThroughAKill() throws Exception {
        String python = Minio.engine("grpc").resolve("bin/python").toString();
        Cli.run(new ProcessBuilder(
                        python,
                        "-m",
                        "grpc_tools.protoc",
                        "-I",
                        PROTO.toString(),
                        "--python_out=" + folder,
                        "--grpc_python_out=" + folder,
                        "weir/v1/publish.proto",
                        "weir/v1/subscribe.proto"))
                .success();
        List<String> lines = IntStream.range(0, 100_000)
                .mapToObj(number -> "{\"k\":" + number % 10 + ",\"n\":" + number + "}")
                .toList();

        try (WeirProcess weir = WeirProcess.run(folder.resolve("weir-server"), "")) {
            Path out = folder.resolve("published");
            Process publisher = example(weir, "publish.py", "t", "--key", "$.k")
                    .redirectOutput(out.toFile())
                    .redirectError(folder.resolve("err").toFile())
                    .start();
            try (PrintStream input =
                    new PrintStream(new BufferedOutputStream(publisher.getOutputStream()), false, UTF_8)) {
                lines.subList(0, 60_000).forEach(input::println);
                input.flush();
                weir.kill();
                weir.start();
                lines.subList(60_000, lines.size()).forEach(input::println);
                input.println("{broken");
                input.close();
                assertThat(publisher.waitFor(3, TimeUnit.MINUTES)).isTrue();
            } finally {
                publisher.destroyForcibly();
            }
            assertThat(out).hasContent("100000 published, 1 rejected");
            assertThat(folder.resolve("err")).content().contains("retrying", "message 100001");

            String consumed = Cli.run(example(weir, "consume.py", "t", "g", "--max", "33333"))
                            .success()
                    + Cli.run(example(weir, "consume.py", "t", "g", "--max", "66667"))
                            .success();
            assertThat(byKey(consumed.lines())).isEqualTo(byKey(lines.stream()));
        }
    }

    private static Map<String, List<String>> byKey(Stream<String> lines) {
        return lines.collect(Collectors.groupingBy(line -> line.substring(0, 6)));
    }

    private ProcessBuilder example(WeirProcess weir, String script, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Minio.engine("grpc").resolve("bin/python").toString(),
                Cli.ROOT.resolve("examples/python").resolve(script).toString(),
                "--server",
                weir.server()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("PYTHONPATH", folder.toString());
        builder.environment().put("no_grpc_proxy", "127.0.0.1");
        return builder;
    }
}
