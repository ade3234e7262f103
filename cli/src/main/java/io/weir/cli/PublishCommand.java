package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Status;
import io.weir.api.OutageListener;
import io.weir.api.Publisher;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.input.MessageReader;
import io.weir.lake.layout.TopicName;
import io.weir.lake.store.Sha256;
import io.weir.views.PublishValidator;
import io.weir.views.yaml.Quantities;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.TypeConversionException;

@Command(name = "publish", description = "Publish JSON, CSV or Avro files, or standard input, to a topic.")
@SuppressWarnings("NullAway.Init")
final class PublishCommand implements Callable<Integer> {
    private static final Path STANDARD_INPUT = Path.of("-");

    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    @Parameters(
            index = "1..*",
            paramLabel = "FILE",
            description =
                    "NDJSON, pretty-printed objects, one array or CSV; plain, gzip or zstd. Or an Avro container file. None, or -, is standard input.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "--key", paramLabel = "PATH", description = "The JSONPath of the key, in place of the topic's.")
    private String keyPath = "";

    @Option(names = "--resume", description = "Skip what an earlier run with --resume sent of the same files.")
    private boolean resume;

    @Option(names = "--wait", description = "Return once the messages are committed and can be queried.")
    private boolean waitForCommit;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Time.class,
            description = "How long an outage is ridden out. Default: 5m.")
    private Duration timeout = Duration.ofMinutes(5);

    @Option(
            names = "--connect-timeout",
            paramLabel = "TIME",
            converter = Time.class,
            description = "How long to wait for a server's first answer. Default: 5s.")
    private Duration connectTimeout = Duration.ofSeconds(5);

    @Mixin
    private ServerOption server;

    @Mixin
    private InputOptions input;

    private final VerdictCounts verdicts = new VerdictCounts();
    private boolean anyInputFailed;
    private ServerSchemas schemas;

    /** Absent until there is a topic, which no refused input may make. */
    private @Nullable Publisher shared;

    @Override
    public Integer call() throws IOException {
        if (files.isEmpty()) {
            files.add(STANDARD_INPUT);
        }
        checkCall();
        try (WeirClient client = server.connect();
                ProgressBar terminal = new ProgressBar(weir.err(), totalBytes(), verdicts::total)) {
            Publisher.Builder publishers = client.publisher(topic)
                    .keyPath(keyPath)
                    .connectTimeout(connectTimeout)
                    .giveUpAfter(timeout)
                    .onOutage(announcer(terminal));
            schemas = new ServerSchemas(client, topic, timeout);
            shared = openIfExists(publishers);
            try (Closeable lastOpened = this::closeShared) {
                boolean typedByHand = files.contains(STANDARD_INPUT) && weir.inIsTerminal();
                if (weir.errIsTerminal() && !typedByHand) {
                    terminal.show();
                }
                publishAll(publishers.existingOnly(false).connectTimeout(timeout), terminal);
                if (waitForCommit && shared != null) {
                    if (weir.errIsTerminal()) {
                        terminal.println("weir: waiting for the next commit");
                    }
                    shared.awaitCommit();
                }
            }
        }
        return anyInputFailed || verdicts.anyRejected() ? CommandFailure.FAILED : 0;
    }

    private void checkCall() {
        try {
            TopicName.check(topic);
            if (!keyPath.isEmpty()) {
                PublishValidator.checkKeyPath(keyPath);
            }
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
        }
        if (Collections.frequency(files, STANDARD_INPUT) > 1) {
            throw new CommandFailure(CommandFailure.MISUSED, "standard input can be read only once");
        }
        for (Path file : files) {
            if (!file.equals(STANDARD_INPUT)) {
                InputFiles.checkReadable(file);
            }
            input.csv(file, InputOptions.Terms.OF_NEW_TOPIC);
            if (resume && !isRegular(file)) {
                throw new CommandFailure(
                        CommandFailure.MISUSED,
                        "--resume knows a file by its content, and cannot read " + nameOf(file)
                                + " twice; save it to a file first");
            }
        }
    }

    private void closeShared() throws WeirException {
        if (shared != null) {
            shared.close();
        }
    }

    private static @Nullable Publisher openIfExists(Publisher.Builder publishers) throws WeirException {
        try {
            return publishers.existingOnly(true).open();
        } catch (WeirException e) {
            if (e.code() == Status.Code.NOT_FOUND) {
                return null;
            }
            if (e.code() == Status.Code.INVALID_ARGUMENT) {
                throw new CommandFailure(CommandFailure.MISUSED, Failures.describe(e));
            }
            throw e;
        }
    }

    private static Publisher makeTopic(Publisher.Builder publishers) {
        try {
            return publishers.open();
        } catch (WeirException e) {
            throw new CommandFailure(
                    e.code() == Status.Code.INVALID_ARGUMENT ? CommandFailure.MISUSED : CommandFailure.FAILED,
                    Failures.describe(e));
        }
    }

    private void publishAll(Publisher.Builder publishers, ProgressBar terminal) throws IOException {
        try {
            for (Path file : files) {
                try {
                    publish(file, publishers, terminal);
                } catch (WeirException e) {
                    throw e;
                } catch (IOException e) {
                    terminal.println(nameOf(file) + ": " + Failures.describe(e));
                    anyInputFailed = true;
                }
            }
            if (shared != null) {
                shared.flush();
            }
        } catch (WeirException e) {
            throw new CommandFailure(
                    CommandFailure.FAILED,
                    e.getMessage() + "; messages that were not counted may or may not be stored"
                            + (resume ? ", so run the same command again" : ""));
        } finally {
            terminal.close();
            weir.out().println(verdicts.summary());
        }
    }

    private void publish(Path file, Publisher.Builder publishers, ProgressBar terminal) throws IOException {
        if (isRegular(file) && input.csv(file, terms()).isPresent()) {
            // A bad quote or character far down refuses CSV, and its user will mend it and send all of it again.
            countMessages(file, terms());
        }
        InputFeed feed = new InputFeed(nameOf(file), in -> input.reader(file, in, terms()), verdicts, terminal);
        try (InputStream in = new BufferedInputStream(
                terminal.follow(file.equals(STANDARD_INPUT) ? weir.in() : new FileInputStream(file.toFile())))) {
            if (shared == null && feed.isWorthATopic(in)) {
                shared = makeTopic(publishers);
            }
            if (shared != null && resume) {
                try (Publisher own = publishers.producerId(producerId(file)).open()) {
                    feed.publish(in, own, true);
                }
            } else if (shared != null) {
                feed.publish(in, shared, false);
            }
        }
    }

    private InputOptions.Terms terms() throws IOException {
        return shared == null ? InputOptions.Terms.OF_NEW_TOPIC : InputOptions.Terms.of(shared, schemas);
    }

    private long countMessages(Path file, InputOptions.Terms terms) throws IOException {
        long count = 0;
        try (MessageReader messages = input.reader(file, Files.newInputStream(file), terms)) {
            while (messages.next()) {
                count++;
            }
        }
        return count;
    }

    /** Equal ids must mean equal messages under equal sequence numbers. */
    private String producerId(Path file) throws IOException {
        MessageDigest digest = Sha256.digest();
        InputOptions.Terms terms = terms();
        // The names are left out: they may change with the topic's views, and move no row.
        String reading = input.csv(file, terms)
                .map(csv -> " csv " + csv.delimiter() + " " + csv.headerLine())
                .orElse("");
        if (terms.allowNan() && reading.isEmpty()) {
            // A line that NaN had broken may be several messages now, which moves all that follow.
            InputOptions.Terms strict = terms.with(terms.register(), false);
            reading = countMessages(file, terms) == countMessages(file, strict) ? "" : " nan";
        }
        long unnumbered = 0;
        try (InputStream in = new DigestInputStream(Files.newInputStream(file), digest);
                MessageReader lines = input.reader(file, in, terms)) {
            // A topic of bytes rejects no payload that could stand in for an oversized line.
            while (!terms.json() && lines.next()) {
                unnumbered += lines.problem() == null ? 0 : 1;
            }
            in.transferTo(OutputStream.nullOutputStream());
        }
        HexFormat hex = HexFormat.of();
        return "file-" + hex.formatHex(digest.digest()) + "-" + unnumbered + "-"
                + hex.formatHex(digest.digest((keyPath + reading).getBytes(UTF_8)), 0, 16);
    }

    private long totalBytes() {
        return files.stream().allMatch(PublishCommand::isRegular)
                ? files.stream().mapToLong(file -> file.toFile().length()).sum()
                : 0;
    }

    private static boolean isRegular(Path file) {
        return !file.equals(STANDARD_INPUT) && Files.isRegularFile(file);
    }

    private static String nameOf(Path file) {
        return file.equals(STANDARD_INPUT) ? "stdin" : file.toString();
    }

    private static OutageListener announcer(ProgressBar terminal) {
        return new OutageListener() {
            @Override
            public void retrying(String reason) {
                terminal.println("weir: retrying: " + reason);
            }

            @Override
            public void recovered() {
                terminal.println("weir: the server is back; carrying on");
            }
        };
    }

    static final class Time implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            try {
                return Quantities.duration(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
