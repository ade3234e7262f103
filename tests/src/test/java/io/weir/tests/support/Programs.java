package io.weir.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** Runs what {@code .ci/engines} installed. */
public final class Programs {
    private Programs() {}

    /** A program in a zone other than UTC, with all its output in a file. */
    public static ProcessBuilder program(Path output, Object... command) {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.of(command).map(Object::toString).toList())
                .directory(output.getParent().toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment()
                .putAll(Map.of("TZ", "Asia/Kathmandu", "LC_ALL", "C.UTF-8", "AWS_EC2_METADATA_DISABLED", "true"));
        return builder;
    }

    public static String run(ProcessBuilder program) throws IOException, InterruptedException {
        Process process = program.start();
        try {
            process.getOutputStream().close();
            int exitCode = process.waitFor();
            String output = Files.readString(program.redirectOutput().file().toPath());
            assertThat(exitCode).as(output).isZero();
            return output;
        } finally {
            kill(process);
        }
    }

    public static void kill(Process process) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
