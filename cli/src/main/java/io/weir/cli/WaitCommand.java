package io.weir.cli;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.weir.api.WeirClient;
import io.weir.api.v1.CheckCompleteRequest;
import io.weir.api.v1.CheckCompleteResponse;
import io.weir.api.v1.CompletenessServiceGrpc;
import io.weir.lake.message.Micros;
import io.weir.lake.task.Pause;
import io.weir.server.complete.TimeText;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "wait",
        description =
                "Wait until a table is complete up to a time: by event time if its view has one, else by ingest time.",
        footer = "%nIt exits 0 once it is complete, and 1 at the time-out, saying what holds the table back.")
@SuppressWarnings("NullAway.Init")
final class WaitCommand implements Callable<Integer> {
    private static final long SHORTEST_PAUSE_MILLIS = 50;
    private static final long LONGEST_PAUSE_MILLIS = 500;
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(15);
    private static final Set<Status.Code> PASSING =
            Set.of(Status.Code.UNAVAILABLE, Status.Code.DEADLINE_EXCEEDED, Status.Code.INTERNAL, Status.Code.DATA_LOSS);

    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "VIEW",
            description = "A view. Default: the topic's messages.")
    private String view = "";

    @Option(names = "--until", paramLabel = "TIME|now", required = true, description = "Such as 2026-03-01T10:00:00Z.")
    private String until;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = PublishCommand.Time.class,
            description = "Default: 1h.")
    private Duration timeout = Duration.ofHours(1);

    @Mixin
    private ServerOption server;

    private boolean outage;

    @Override
    public Integer call() throws IOException {
        CheckCompleteRequest.Builder request = CheckCompleteRequest.newBuilder()
                .setTopic(DropCommand.checked(topic))
                .setView(view);
        try {
            TimeText.setUntil(request, until);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(CommandFailure.MISUSED, "--until: " + e.getMessage());
        }
        Instant deadline = Instant.now().plus(timeout);
        try (WeirClient client = server.connect()) {
            for (long pause = SHORTEST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
                CheckCompleteResponse answer = ask(client, request);
                String table = view.isEmpty() ? "topic " + topic : "view " + view;
                if (answer.getComplete()) {
                    weir.out().println(table + " is complete until " + Micros.toInstant(answer.getUntilMicros()));
                    return 0;
                }
                if (Instant.now().isAfter(deadline)) {
                    throw new CommandFailure(
                            CommandFailure.FAILED,
                            table + " is not complete until "
                                    + (request.hasUntilMicros() ? Micros.toInstant(request.getUntilMicros()) : until)
                                    + ": " + answer.getReason().replaceAll("\\p{Cc}", "?"));
                }
                Pause.millis(pause);
            }
        }
    }

    /** The first answer fixes what "now" is. */
    private CheckCompleteResponse ask(WeirClient client, CheckCompleteRequest.Builder request) {
        try {
            CheckCompleteResponse answer = CompletenessServiceGrpc.newBlockingStub(client.channel())
                    .withDeadlineAfter(CALL_TIMEOUT)
                    .checkComplete(request.build());
            request.setUntilMicros(answer.getUntilMicros());
            outage = false;
            return answer;
        } catch (StatusRuntimeException e) {
            if (!PASSING.contains(e.getStatus().getCode())) {
                throw e;
            }
            String reason = e.getCause() == null
                    ? String.valueOf(e.getStatus().getDescription())
                    : "no Weir answers at " + client.address();
            if (!outage) {
                weir.err().println("weir: retrying: " + reason);
            }
            outage = true;
            return CheckCompleteResponse.newBuilder().setReason(reason).build();
        }
    }
}
