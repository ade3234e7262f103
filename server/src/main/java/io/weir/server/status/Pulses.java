package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.GetPulseRequest;
import io.weir.api.relay.GetPulseResponse;
import io.weir.api.relay.PulseServiceGrpc;
import io.weir.lake.chain.Records;
import io.weir.lake.metrics.Meters;
import io.weir.server.routing.TopicDirectory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Takes the {@link Pulse} of topics, wherever they are owned, and answers other doors for those owned here. */
final class Pulses extends PulseServiceGrpc.PulseServiceImplBase {
    /** For each report. A call can hold a thread of this door while the lake is asked for the way. */
    private static final int CALLS_AT_ONCE = 32;

    private final TopicDirectory directory;
    private final Meters meters;
    private final Channel owners;

    /** Calls through {@code owners} must carry the rights of whoever asks for the report. */
    Pulses(TopicDirectory directory, Meters meters, Channel owners) {
        this.directory = directory;
        this.meters = meters;
        this.owners = owners;
    }

    List<String> ownedHere() {
        return directory.topicsHere();
    }

    void take(List<Findings> topics, Patience patience) {
        Semaphore calls = new Semaphore(CALLS_AT_ONCE);
        List<CompletableFuture<Pulse>> pulses = new ArrayList<>();
        for (Findings topic : topics) {
            pulses.add(local(topic.topic)
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(() -> remote(topic.topic, calls, patience)));
        }
        for (int index = 0; index < topics.size(); index++) {
            Findings topic = topics.get(index);
            Patience.Answer<Pulse> answer = patience.await(pulses.get(index));
            topic.pulse = answer.value();
            if (answer.failure() != null) {
                topic.failures.add(
                        new Report.Problem(Report.Kind.OWNER, "no owner takes its messages: " + answer.failure()));
            }
        }
    }

    private Optional<Pulse> local(String topic) {
        return directory.ownerHere(topic).map(owner -> Pulse.of(owner, meters));
    }

    private CompletableFuture<Pulse> remote(String topic, Semaphore calls, Patience patience) {
        // Each call has a deadline, so this wait has one too.
        calls.acquireUninterruptibly();
        CompletableFuture<Pulse> pulse = new CompletableFuture<>();
        PulseServiceGrpc.newStub(owners)
                .withDeadlineAfter(patience.nanosLeft(), TimeUnit.NANOSECONDS)
                .getPulse(GetPulseRequest.newBuilder().setTopic(topic).build(), new StreamObserver<>() {
                    @Override
                    public void onNext(GetPulseResponse response) {
                        try {
                            pulse.complete(Records.decode(
                                    "the owner's answer", response.getJson().getBytes(UTF_8), Pulse.class));
                        } catch (IOException e) {
                            pulse.completeExceptionally(e);
                        }
                    }

                    @Override
                    public void onError(Throwable failure) {
                        calls.release();
                        Status status = Status.fromThrowable(failure);
                        boolean late = status.getCode() == Status.Code.DEADLINE_EXCEEDED;
                        pulse.completeExceptionally(
                                new IOException(late ? patience.expired() : status.getDescription()));
                    }

                    @Override
                    public void onCompleted() {
                        calls.release();
                    }
                });
        return pulse;
    }

    @Override
    public void getPulse(GetPulseRequest request, StreamObserver<GetPulseResponse> response) {
        Optional<Pulse> pulse = local(request.getTopic());
        if (pulse.isEmpty()) {
            response.onError(
                    Status.UNAVAILABLE.withDescription("the job is restarting").asException());
            return;
        }
        response.onNext(GetPulseResponse.newBuilder()
                .setJson(new String(Records.encode(pulse.get()), UTF_8))
                .build());
        response.onCompleted();
    }
}
