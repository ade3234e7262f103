package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.views.yaml.Spelling;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point. A subcommand reaches the streams through a {@code @ParentCommand} field of this type, returns its
 * exit code or throws {@link CommandFailure}, and keeps Flink's types out of its fields and signatures, because every
 * call loads every subcommand's class.
 */
@Command(
        name = "weir",
        description = "Streams published events to subscribers, and lands them as typed tables.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        sortOptions = false,
        usageHelpWidth = 100,
        versionProvider = Weir.Version.class,
        subcommands = {
            DemoCommand.class,
            RunCommand.class,
            PublishCommand.class,
            SubscribeCommand.class,
            GroupCommand.class,
            StatusCommand.class,
            WaitCommand.class,
            CheckCommand.class,
            ApplyCommand.class,
            InferCommand.class,
            AgentCommand.class,
            SqlCommand.class,
            DdlCommand.class,
            CatCommand.class,
            VerifyCommand.class,
            RepairCommand.class,
            BackfillCommand.class,
            CompactCommand.class,
            EraseCommand.class,
            DropCommand.class,
            CommandLine.HelpCommand.class,
        })
public final class Weir {
    private final InputStream in;
    private final StandardOutput rawOut;
    private final PrintWriter out;
    private final PrintWriter err;

    Weir(InputStream in, OutputStream out, OutputStream err) {
        this.in = in;
        this.rawOut = new StandardOutput(out);
        this.out = new PrintWriter(rawOut, true, UTF_8);
        this.err = new PrintWriter(err, true, UTF_8);
    }

    public static void main(String[] arguments) {
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        OutputStream err = new FileOutputStream(FileDescriptor.err);
        System.setOut(new PrintStream(out, true, UTF_8));
        System.setErr(new PrintStream(err, true, UTF_8));
        Logging.discard();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> Failures.report(failure, new PrintWriter(err, true, UTF_8), debugging()));
        System.exit(run(System.in, out, err, arguments));
    }

    /** Runs a command in this process, and returns its exit code. */
    public static int run(InputStream in, OutputStream out, OutputStream err, String... arguments) {
        return new Weir(in, out, err).execute(arguments);
    }

    public InputStream in() {
        return in;
    }

    /** For results, in UTF-8. Each {@code println} is flushed. */
    public PrintWriter out() {
        return out;
    }

    /** For results as bytes. It has no buffer, and throws if a write fails. */
    public OutputStream rawOut() {
        return rawOut;
    }

    /** For progress and errors. */
    public PrintWriter err() {
        return err;
    }

    /** Java 17 cannot ask this itself, so {@code bin/weir} tells it. */
    public boolean errIsTerminal() {
        return Boolean.getBoolean("weir.terminal.err");
    }

    public boolean inIsTerminal() {
        return Boolean.getBoolean("weir.terminal.in");
    }

    private int execute(String[] arguments) {
        try {
            int exitCode = new CommandLine(this)
                    .setOut(out)
                    .setErr(err)
                    .setExpandAtFiles(false)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .setParameterExceptionHandler((misuse, all) -> reportMisuse(misuse, all.length == 0))
                    .setExecutionExceptionHandler((failure, command, parsed) -> report(failure))
                    .execute(arguments);
            out.flush();
            return exitCode != 0 ? exitCode : rawOut.failure().map(this::report).orElse(0);
        } catch (RuntimeException | Error e) {
            return report(e);
        } finally {
            err.flush();
        }
    }

    private int report(Throwable failure) {
        out.flush();
        return Failures.report(failure, err, debugging());
    }

    private int reportMisuse(ParameterException misuse, boolean noArguments) {
        CommandLine command = misuse.getCommandLine();
        if (noArguments) {
            command.usage(err);
            return CommandFailure.MISUSED;
        }
        String problem = misuse.getMessage();
        if (misuse instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            // Only the first word is shown, and not its value: what follows a misspelt --token is a secret.
            String word = unmatched.getUnmatched().get(0).replaceFirst("=.*", "");
            boolean option = word.startsWith("-");
            Set<String> choices = option
                    ? command.getCommandSpec().optionsMap().keySet()
                    : command.getSubcommands().keySet();
            problem = (option ? "unknown option" : choices.isEmpty() ? "unexpected argument" : "unknown command")
                    + " \"" + word + "\""
                    + (option && command.getParent() == null ? "; options follow the command's name" : "")
                    + Spelling.nearest(word, choices)
                            .map(choice -> "; did you mean \"" + choice + "\"?")
                            .orElse("");
        }
        err.println("weir: " + problem + " (see " + command.getCommandSpec().qualifiedName() + " --help)");
        return CommandFailure.MISUSED;
    }

    private static boolean debugging() {
        return "1".equals(System.getenv("WEIR_DEBUG"));
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            try (InputStream text = requireNonNull(Weir.class.getResourceAsStream("version.txt"))) {
                return new String[] {"weir " + new String(text.readAllBytes(), UTF_8).strip()};
            }
        }
    }
}
