package io.weir.sql.engines;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** Finds and runs what {@code .ci/engines} installed. */
public final class Programs {
    private Programs() {}

    public static Path home(String engine) {
        String engines =
                System.getenv().getOrDefault("WEIR_ENGINES", System.getProperty("user.home") + "/.cache/weir/engines");
        Path home = Path.of(engines, engine);
        assertThat(home).as("run .ci/engines %s", engine).isDirectory();
        return home;
    }

    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** A program in a zone other than UTC, with all its output in a file. */
    static ProcessBuilder program(Path output, Object... command) {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.of(command).map(Object::toString).toList())
                .directory(output.getParent().toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().putAll(Map.of("TZ", "Asia/Kathmandu", "LC_ALL", "C.UTF-8"));
        return builder;
    }

    static String run(ProcessBuilder program) throws IOException, InterruptedException {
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

    static void kill(Process process) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
