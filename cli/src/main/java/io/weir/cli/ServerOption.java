package io.weir.cli;

import io.weir.api.WeirClient;
import io.weir.job.config.Config;
import io.weir.job.config.ConfigFile;
import io.weir.server.transport.HostPort;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that talks to a running Weir. */
public final class ServerOption {
    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            description = "Weir's gRPC address. Default: $$WEIR_SERVER, or 127.0.0.1:16777.")
    private @Nullable String server;

    @Option(names = "--token", paramLabel = "TOKEN", description = "The bearer token. Default: $$WEIR_TOKEN.")
    private @Nullable String token;

    @Option(names = "--tls", description = "Use TLS, and trust the system's certificates.")
    private boolean tls;

    @Option(names = "--ca", paramLabel = "FILE", description = "Use TLS, and trust the certificates in this PEM file.")
    private @Nullable Path certificateAuthority;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "Take the address from this configuration, and trust its certificate.")
    private @Nullable Path config;

    /** The caller closes the client. */
    public WeirClient connect() {
        return config == null
                ? connect("127.0.0.1:" + WeirClient.DEFAULT_PORT, null)
                : connect(ConfigFile.load(config, System.getenv()));
    }

    Optional<Path> config() {
        return Optional.ofNullable(config);
    }

    /** An address that is named comes before the file's. */
    WeirClient connect(Config file) {
        HostPort listen = file.grpc();
        if (listen.port() == 0 && !isNamed()) {
            throw new CommandFailure(
                    CommandFailure.MISUSED, "listen.grpc has port 0, so give the address with --server");
        }
        boolean everywhere = Set.of("0.0.0.0", "::").contains(listen.host());
        return connect(
                new HostPort(everywhere ? "127.0.0.1" : listen.host(), listen.port()).toString(),
                file.tls() == null ? null : Path.of(file.tls().certificateFile()));
    }

    /** Whether the option or the environment gives an address. */
    boolean isNamed() {
        return setting(server, "WEIR_SERVER").isPresent();
    }

    private WeirClient connect(String address, @Nullable Path ownCertificate) {
        try {
            WeirClient.Builder client =
                    WeirClient.builder(setting(server, "WEIR_SERVER").orElse(address));
            setting(token, "WEIR_TOKEN").ifPresent(client::token);
            if (certificateAuthority != null) {
                client.tls(certificateAuthority);
            } else if (tls) {
                client.tls();
            } else if (ownCertificate != null) {
                client.tls(ownCertificate);
            }
            return client.build();
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw new CommandFailure(CommandFailure.MISUSED, "--ca " + Failures.describe(e));
        }
    }

    private static Optional<String> setting(@Nullable String given, String variable) {
        return Optional.ofNullable(given)
                .or(() -> Optional.ofNullable(System.getenv(variable)).filter(value -> !value.isBlank()))
                .map(String::strip);
    }
}
