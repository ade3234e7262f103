package io.weir.cli;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.weir.api.WeirClient;
import io.weir.api.relay.GetStatusRequest;
import io.weir.api.relay.StatusServiceGrpc;
import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.server.status.StatusCollector;
import io.weir.server.status.StatusReport;
import io.weir.server.status.StatusReportText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "status",
        description = {
            "Show each topic's rate, offsets, commit lag, holds, views and groups.",
            "If no server answers, it reads the lake that the configuration names."
        })
@SuppressWarnings("NullAway.Init")
final class StatusCommand implements Callable<Integer> {
    /** A door answers within nine seconds, whatever the store does. */
    private static final Duration TIMEOUT = Duration.ofSeconds(15);

    @ParentCommand
    private Weir weir;

    @Option(names = "--format", paramLabel = "text|json", description = "Default: text.")
    private Format format = Format.TEXT;

    @Mixin
    private ServerOption server;

    @Override
    public Integer call() throws IOException {
        StatusReport report = find();
        if (format == Format.JSON) {
            weir.out().println(report.toJson());
        } else {
            StatusReportText.lines(report).forEach(weir.out()::println);
        }
        return report.problems().isEmpty() ? 0 : CommandFailure.FAILED;
    }

    private StatusReport find() throws IOException {
        if (server.config().isPresent()) {
            return askOrRead(server.config().get());
        }
        try {
            return ask(server.connect());
        } catch (NoAnswer e) {
            // The file that happens to be here need not be that of a server that was named.
            if (server.isNamed() || !Files.exists(ConfigOption.DEFAULT)) {
                throw new CommandFailure(
                        CommandFailure.FAILED, e.getMessage() + "; with -c FILE, status reads the lake instead");
            }
            return askOrRead(ConfigOption.DEFAULT);
        }
    }

    private StatusReport askOrRead(Path file) throws IOException {
        Config loaded = ConfigFile.load(file, System.getenv());
        if (server.isNamed() || loaded.grpc().port() != 0) {
            try {
                return ask(server.connect(loaded));
            } catch (NoAnswer e) {
                weir.err().println("weir: " + e.getMessage() + "; reading the lake");
            }
        }
        return StatusCollector.fromLake(loaded.status());
    }

    private static StatusReport ask(WeirClient client) throws IOException {
        try (client) {
            return StatusReport.fromJson(StatusServiceGrpc.newBlockingStub(client.channel())
                    .withDeadlineAfter(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                    .getStatus(GetStatusRequest.getDefaultInstance())
                    .getJson());
        } catch (StatusRuntimeException e) {
            Status.Code code = e.getStatus().getCode();
            if (code == Status.Code.UNAVAILABLE || code == Status.Code.DEADLINE_EXCEEDED) {
                throw new NoAnswer(client.address());
            }
            throw e;
        }
    }

    private enum Format {
        TEXT,
        JSON
    }

    private static final class NoAnswer extends IOException {
        private static final long serialVersionUID = 1L;

        NoAnswer(String address) {
            super("no Weir answers at " + address + " (one that uses TLS needs --tls or --ca)");
        }
    }
}
