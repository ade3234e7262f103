package io.weir.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.cli.Weir;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What a command of the command line did. */
public record Cli(int exitCode, String out, String err) {
    public static final Path ROOT = Path.of(System.getProperty("weir.root"));

    /** Test processes are short-lived and share two cores, so they compile little, and never optimise. */
    public static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:Tier3InvocationThreshold=1000"
            + " -XX:Tier3MinInvocationThreshold=500 -XX:Tier3CompileThreshold=10000";

    /** Runs it in this JVM, which is quick. Not for commands that start Flink or a log file. */
    public static Cli inProcess(String input, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode = Weir.run(new ByteArrayInputStream(input.getBytes(UTF_8)), out, err, arguments);
        return new Cli(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Runs {@code bin/weir} in a folder, to its end. */
    public static Cli process(Path folder, String... arguments) throws IOException, InterruptedException {
        return run(launcher(folder, arguments));
    }

    /** Runs any program to its end. */
    public static Cli run(ProcessBuilder builder) throws IOException, InterruptedException {
        Path out = Files.createTempFile("weir-test", ".out");
        Path err = Files.createTempFile("weir-test", ".err");
        Process process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        try {
            process.getOutputStream().close();
            assertThat(process.waitFor(4, TimeUnit.MINUTES))
                    .as("%s ends", builder.command())
                    .isTrue();
            return new Cli(process.exitValue(), Files.readString(out), Files.readString(err));
        } finally {
            process.destroyForcibly();
            Files.delete(out);
            Files.delete(err);
        }
    }

    /** {@code bin/weir}, with its logs and temporary files inside the folder, and a zone that is not UTC. */
    public static ProcessBuilder launcher(Path folder, String... arguments) throws IOException {
        return launcher(folder, ClassArchive.options(), List.of(arguments));
    }

    static ProcessBuilder launcher(Path folder, String jvmOptions, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(ROOT.resolve("bin/weir").toString()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("WEIR_NO_BUILD", "1");
        builder.environment().put("WEIR_LOG_DIR", folder.resolve("logs").toString());
        builder.environment().put("WEIR_CACHE_DIR", "");
        builder.environment().put("TZ", "Asia/Kathmandu");
        builder.environment()
                .put(
                        "WEIR_JAVA_OPTS",
                        QUICK_START + " -Xmx1g " + jvmOptions + " -Djava.io.tmpdir="
                                + Files.createDirectories(folder.resolve("tmp")));
        return builder;
    }

    /** Standard output, of a command that must have succeeded. */
    public String success() {
        assertThat(exitCode).as("exit code, with %s%s", out, err).isZero();
        return out;
    }
}
