package io.weir.cli;

import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option of a command that reads the configuration file. */
public final class ConfigOption {
    static final Path DEFAULT = Path.of("weir.yaml");

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "The configuration. Default: weir.yaml.")
    private Path path = DEFAULT;

    public Path path() {
        return path;
    }

    /** Throws {@link io.weir.views.yaml.ConfigException}, which ends the command with exit code 2. */
    public Config load() {
        return read().config();
    }

    /** For a command that must blame a line of the file later. */
    public ConfigFile read() {
        return ConfigFile.read(path, System.getenv());
    }
}
