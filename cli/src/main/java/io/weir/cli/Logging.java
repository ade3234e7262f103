package io.weir.cli;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Filter;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilder;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;
import org.apache.logging.log4j.core.config.builder.impl.BuiltConfiguration;
import org.apache.logging.log4j.core.impl.Log4jContextFactory;
import org.apache.logging.log4j.jul.Log4jBridgeHandler;
import org.jspecify.annotations.Nullable;

/** Keeps the libraries' logs off the terminal. Only warnings of the logger {@code weir.notices} are shown there. */
public final class Logging {
    private static final String NOTICES = "weir.notices";
    private static final Pattern FILE_NAME = Pattern.compile("\\d{8}T\\d{6}Z-[a-z]+-(\\d{1,18})\\.log(\\.\\d)?");
    private static final int FILES_KEPT = 20;

    private static volatile @Nullable Path file;

    private Logging() {}

    /** Drops logs, without the half second that it takes to start Log4j's core. */
    static void discard() {
        System.setProperty("log4j2.loggerContextFactory", "org.apache.logging.log4j.simple.SimpleLoggerContextFactory");
        System.setProperty("org.apache.logging.log4j.simplelog.level", "OFF");
        System.setProperty("org.apache.logging.log4j.simplelog.showShortLogname", "false");
        System.setProperty("org.apache.logging.log4j.simplelog." + NOTICES + ".level", "WARN");
        // The log must outlive the hooks that stop a job.
        System.setProperty("log4j2.shutdownHookEnabled", "false");
        java.util.logging.LogManager.getLogManager().reset();
    }

    /**
     * Sends all logs to a file of this process, and returns its path. Call it first in a command: a logger that was made
     * earlier stays silent.
     */
    public static synchronized Path toFile(String command) throws IOException {
        if (file != null) {
            return file;
        }
        String time = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT)
                .format(Instant.now().atOffset(ZoneOffset.UTC));
        Path log = writableFolder()
                .resolve(time + "-" + command + "-" + ProcessHandle.current().pid() + ".log");
        Core.start(log);
        file = log;
        return log;
    }

    /** The log file, if this process has one. */
    public static Optional<Path> file() {
        return Optional.ofNullable(file);
    }

    static Path folder(Map<String, String> environment) {
        String own = environment.getOrDefault("WEIR_LOG_DIR", "");
        String state = environment.getOrDefault("XDG_STATE_HOME", "");
        String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
        return !own.isEmpty()
                ? Path.of(own)
                : !state.isEmpty() ? Path.of(state, "weir") : Path.of(home, ".local/state/weir");
    }

    private static Path writableFolder() throws IOException {
        Path folder = folder(System.getenv()).toAbsolutePath();
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(folder);
            }
            if (!Files.isWritable(folder)) {
                throw new AccessDeniedException(folder.toString());
            }
            deleteOldFiles(folder);
            return folder;
        } catch (IOException e) {
            Path temporary = Files.createTempDirectory("weir-logs");
            System.err.println("weir: logging to " + temporary + ", because of " + Failures.describe(e)
                    + "; set WEIR_LOG_DIR to choose a folder");
            return temporary;
        }
    }

    /** Keeps the newest files, and those of running processes. */
    static void deleteOldFiles(Path folder) throws IOException {
        List<Path> logs;
        try (Stream<Path> files = Files.list(folder)) {
            logs = files.sorted(Comparator.reverseOrder()).toList();
        }
        int seen = 0;
        for (Path log : logs) {
            Matcher name = FILE_NAME.matcher(log.getFileName().toString());
            if (name.matches()
                    && ++seen > FILES_KEPT
                    && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()) {
                Files.deleteIfExists(log);
            }
        }
    }

    /** Apart, so that a command with no log file never loads these classes. */
    private static final class Core {
        static void start(Path log) {
            String name = log.toString().replace("${", "$${");
            ConfigurationBuilder<BuiltConfiguration> config = ConfigurationBuilderFactory.newConfigurationBuilder();
            config.setStatusLevel(Level.OFF);
            config.add(config.newAppender("file", "RollingFile")
                    .addAttribute("fileName", name)
                    .addAttribute("filePattern", name.replace("%", "%%") + ".%i")
                    .add(config.newLayout("PatternLayout")
                            .addAttribute("charset", "UTF-8")
                            .addAttribute("pattern", "%d{yyyy-MM-dd'T'HH:mm:ss.SSS'Z'}{UTC} %-5p [%t] %c - %m%n"))
                    .addComponent(
                            config.newComponent("SizeBasedTriggeringPolicy").addAttribute("size", "16MB"))
                    .addComponent(config.newComponent("DefaultRolloverStrategy").addAttribute("max", 2)));
            config.add(config.newAppender("terminal", "Console")
                    .addAttribute("target", "SYSTEM_ERR")
                    .add(config.newLayout("PatternLayout")
                            .addAttribute("charset", "UTF-8")
                            .addAttribute("alwaysWriteExceptions", false)
                            .addAttribute("pattern", "weir: %replace{%m}{\\p{Cntrl}+}{ }%n")));
            config.add(config.newRootLogger(Level.INFO).add(config.newAppenderRef("file")));
            // It logs a stack trace when a stop interrupts it. Its real failures are thrown.
            config.add(config.newLogger("org.apache.iceberg.util.Tasks", Level.ERROR));
            // Flink's committer registers one of its gauges again at each checkpoint, and this warns of it.
            config.add(config.newLogger("org.apache.flink.metrics.MetricGroup", Level.ERROR));
            // A checkpoint that falls due during a stop cannot begin, which is no failure.
            config.add(config.newLogger("org.apache.flink.runtime.checkpoint.CheckpointFailureManager", Level.INFO)
                    .add(config.newFilter("RegexFilter", Filter.Result.DENY, Filter.Result.NEUTRAL)
                            .addAttribute("regex", ".*UNKNOWN_CHECKPOINT_ID.*")));
            config.add(config.newLogger(NOTICES, Level.INFO)
                    .addAttribute("additivity", true)
                    .add(config.newAppenderRef("terminal").addAttribute("level", Level.WARN)));
            LogManager.setFactory(new Log4jContextFactory());
            Configurator.initialize(config.build());
            Log4jBridgeHandler.install(true, null, false);
        }
    }
}
