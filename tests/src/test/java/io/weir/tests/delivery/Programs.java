package io.weir.tests.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** What {@code .ci/engines} installs. */
final class Programs {
    private Programs() {}

    static String path(String engine, String program) {
        String engines =
                System.getenv().getOrDefault("WEIR_ENGINES", System.getProperty("user.home") + "/.cache/weir/engines");
        Path path = Path.of(engines, engine, "bin", program);
        assertThat(path).as("run .ci/engines %s", engine).isExecutable();
        return path.toString();
    }
}
