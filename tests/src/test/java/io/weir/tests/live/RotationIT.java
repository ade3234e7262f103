package io.weir.tests.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.weir.api.Publisher;
import io.weir.api.WeirClient;
import io.weir.api.v1.Message;
import io.weir.tests.support.Certificate;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tokens and the certificate change under a job and its agent, and a new submission undoes what was applied. */
@Tag("engines")
class RotationIT {
    private static final String TOKENS = """
            auth:
              tokens:
                - {token: root, admin: ["*"], publish: ["*"]}
                - {token: local-admin, admin: [mine]}
                - {token: %s, publish: [t]}
            """;

    @Test
    void everyDoorTakesThemUpAndTheDoorsGoOnTrustingEachOther(@TempDir Path folder) throws Exception {
        Certificate first = Certificate.create(Files.createDirectories(folder.resolve("first")));
        Certificate second = Certificate.create(Files.createDirectories(folder.resolve("second")));
        Certificate ofJob = first.copyTo(folder.resolve("job"));
        Path both = Files.writeString(
                folder.resolve("ca.pem"),
                Files.readString(first.certificate()) + Files.readString(second.certificate()));
        String submitted = "lake: " + folder.resolve("lake") + "\n" + TOKENS.formatted("old");
        try (WeirProcess job = WeirProcess.run(folder.resolve("job"), submitted + ofJob.yaml());
                WeirProcess agent =
                        new WeirProcess(folder.resolve("agent"), "agent", submitted + first.yaml()).start();
                WeirClient old = WeirClient.builder(job.server())
                        .token("old")
                        .tls(first.certificate())
                        .build()) {
            Publisher open =
                    old.publisher("t").connectTimeout(Duration.ofMinutes(2)).open();
            second.copyTo(folder.resolve("job"));
            Wait.until(
                    "the job has the new certificate",
                    Duration.ofMillis(300),
                    () -> job.cli(
                                            "",
                                            "status",
                                            "--token",
                                            "root",
                                            "--ca",
                                            second.certificate().toString())
                                    .exitCode()
                            == 0);

            String rotated = submitted.replace("old", "new") + first.yaml() + "topics: {t: {retention: {raw: 1d}}}";
            assertThat(apply(agent, rotated, "local-admin").err()).contains("admin right on topic t");
            assertThat(apply(agent, submitted + first.yaml() + "topics: {mine: {}}", "local-admin")
                            .success())
                    .contains("topic mine: new");
            assertThat(apply(agent, "lake: ../lake\n" + first.yaml(), "root").success())
                    .contains("not applied: listen, auth");
            assertThat(apply(agent, rotated, "root").success()).contains("tokens: 1 added, 1 removed");

            for (WeirProcess door : List.of(job, agent)) {
                String ca = both.toString();
                door.cli("{}", "publish", "t", "--token", "new", "--ca", ca).success();
                assertThat(door.cli("{}", "publish", "t", "--token", "old", "--ca", ca)
                                .err())
                        .contains("not one of this Weir's");
            }
            assertThatThrownBy(() -> {
                        try (open) {
                            open.publish(Message.newBuilder()
                                            .setPayload(ByteString.copyFromUtf8("{}"))
                                            .build())
                                    .get();
                        }
                    })
                    .hasMessageContaining("not one of this Weir's");

            job.configure(submitted + ofJob.yaml() + "topics: {t: {}}");
            job.terminate();
            job.start();
            assertThat(job.err())
                    .contains(
                            "what weir apply had set, and replaces it: tokens",
                            "replaces it: topic t: retention changed");
        }
    }

    private static Cli apply(WeirProcess door, String yaml, String token) throws IOException {
        door.configure(yaml);
        return Cli.inProcess("", "apply", "-c", door.config().toString(), "--token", token);
    }
}
