package io.weir.server.apply;

import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.ApplyRequest;
import io.weir.api.relay.ApplyResponse;
import io.weir.api.relay.ApplyServiceGrpc;
import io.weir.api.relay.ReloadRequest;
import io.weir.api.relay.ReloadResponse;
import io.weir.api.relay.ReloadServiceGrpc;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.task.Pause;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.server.settings.Applied;
import io.weir.server.settings.CurrentRun;
import io.weir.server.settings.RunSettings;
import io.weir.sources.registry.Registries;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Answers {@code weir apply}, at a door of the job. Its calls block. */
public final class ApplyService extends ApplyServiceGrpc.ApplyServiceImplBase {
    private static final Duration RELOAD_TIMEOUT = Duration.ofSeconds(60);

    private final Lake lake;
    private final JobSettings job;
    private final CurrentRun run;
    private final SettingsWatcher watcher;
    private final Channel owners;
    private final Registries registries;

    public ApplyService(
            Lake lake,
            JobSettings job,
            CurrentRun run,
            SettingsWatcher watcher,
            Channel owners,
            Registries registries) {
        this.registries = registries;
        this.lake = lake;
        this.job = job;
        this.run = run;
        this.watcher = watcher;
        this.owners = owners;
    }

    @Override
    public void apply(ApplyRequest request, StreamObserver<ApplyResponse> response) {
        try {
            response.onNext(
                    apply(Declaration.fromJson(request.getJson()), request.getDryRun(), AdmissionInterceptor.caller()));
            response.onCompleted();
        } catch (StatusException e) {
            response.onError(e);
        } catch (IOException | RuntimeException e) {
            response.onError(GrpcStatuses.of(e, bug -> Status.FAILED_PRECONDITION.withDescription(FailureText.of(bug)))
                    .asException());
        }
    }

    private synchronized ApplyResponse apply(Declaration wanted, boolean dryRun, Authenticator.Caller caller)
            throws IOException, StatusException {
        if (caller.token().admin().isEmpty()) {
            throw Status.PERMISSION_DENIED
                    .withDescription("the token lacks the admin right")
                    .asException();
        }
        RunSettings settings = run.settings().orElseThrow();
        if (settings.latest().isEmpty() || !lake.runs().lastId().equals(Optional.of(settings.run()))) {
            throw new IOException("the job is starting, or a later one has replaced it");
        }
        watcher.refresh();
        ApplyPlan plan = new ApplyPlan(lake.topics(), job.maxTopics(), watcher.current(), wanted, caller);
        if (!dryRun && !plan.isRefused()) {
            applyTopics(plan, settings, wanted, caller);
            // Last, so that the call can be made again until then, even if it removes its own token.
            applyRest(plan, settings, wanted);
        }
        return plan.response.build();
    }

    private void applyTopics(ApplyPlan plan, RunSettings settings, Declaration wanted, Authenticator.Caller caller)
            throws IOException {
        if (!plan.topics.isEmpty()) {
            settings.change(last -> new Applied(last.compaction(), last.auth(), true));
        }
        for (TopicDefinition declared : plan.topics) {
            lake.topics().define(declared.name(), registries.declaring(lake, declared));
        }
        // The unchanged ones too: an earlier call may have stored them and then failed, and a hold is tried again.
        for (TopicDefinition declared : wanted.topics()) {
            if (caller.may(Right.ADMIN, declared.name())) {
                reload(declared.name());
            }
        }
    }

    private void reload(String topic) {
        try {
            ReloadResponse unused = ReloadServiceGrpc.newBlockingStub(owners)
                    .withDeadlineAfter(RELOAD_TIMEOUT)
                    .reload(ReloadRequest.newBuilder().setTopic(topic).build());
        } catch (StatusRuntimeException e) {
            // A topic that awaits a repair takes its definition when it opens, and keeps no other from changing.
            if (e.getStatus().getCode() != Status.Code.DATA_LOSS) {
                throw e;
            }
        }
    }

    private void applyRest(ApplyPlan plan, RunSettings settings, Declaration wanted) throws IOException {
        if (plan.tokens || plan.compaction) {
            settings.change(last -> new Applied(
                    plan.compaction ? wanted.compaction() : last.compaction(),
                    plan.tokens ? wanted.auth() : last.auth(),
                    last.topics()));
            watcher.refresh();
            // Nobody knows of all the doors. Each that can read the lake has looked by then.
            Pause.millis(SettingsWatcher.INTERVAL.multipliedBy(2).toMillis());
        }
    }
}
