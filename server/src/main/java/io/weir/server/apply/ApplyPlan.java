package io.weir.server.apply;

import io.grpc.StatusException;
import io.weir.api.relay.ApplyResponse;
import io.weir.lake.error.FailureText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.server.auth.AuthSettings;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.views.DefinitionDiff;
import io.weir.views.Tables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How a configuration differs from the running job's. To make one writes nothing. */
final class ApplyPlan {
    final List<TopicDefinition> topics = new ArrayList<>();
    final ApplyResponse.Builder response = ApplyResponse.newBuilder();
    boolean tokens;
    boolean compaction;

    /** Throws unless the caller has the admin right on all that differs. */
    ApplyPlan(Topics stored, int maxTopics, Declaration running, Declaration wanted, Authenticator.Caller caller)
            throws IOException, StatusException {
        int room = maxTopics - stored.count();
        for (TopicDefinition declared : wanted.topics()) {
            try {
                TopicDefinition before = stored.latest(declared.name()).orElse(null);
                if (before == null && --room < 0) {
                    throw new IllegalArgumentException(
                            "the lake would have more than " + maxTopics + " topics, which is limits.topics");
                }
                compare(before, stored.plan(declared.name(), Tables.declaring(declared)), declared, caller);
            } catch (IllegalArgumentException e) {
                caller.require(Right.ADMIN, declared.name());
                response.clear().setRefusedTopic(declared.name()).setRefusal(FailureText.of(e));
                return;
            }
        }
        // A file that merely lacks its tokens must not open the job to anyone.
        boolean opens = wanted.auth().isOpen() && !running.auth().isOpen();
        Optional<String> tokenChange = opens ? Optional.empty() : running.tokenChange(wanted);
        Optional<String> compactionChange = running.compactionChange(wanted);
        tokens = tokenChange.isPresent();
        compaction = compactionChange.isPresent();
        if (tokens || compaction) {
            caller.require(Right.ADMIN, AuthSettings.EVERY_TOPIC);
        }
        tokenChange.ifPresent(response::addChanges);
        compactionChange.ifPresent(response::addChanges);
        new TreeMap<>(running.fixed()).forEach((key, value) -> {
            if (!value.equals(wanted.fixed().get(key))) {
                response.addRestartKeys(key);
            }
        });
        if (opens) {
            response.addRestartKeys("auth");
        }
    }

    private void compare(
            @Nullable TopicDefinition before,
            TopicDefinition planned,
            TopicDefinition declared,
            Authenticator.Caller caller)
            throws StatusException {
        if (before == null || before.number() != planned.number()) {
            caller.require(Right.ADMIN, declared.name());
            DefinitionDiff diff = DefinitionDiff.of(before, planned);
            topics.add(declared);
            response.addAllChanges(diff.changes()).addAllWarnings(diff.warnings());
        }
    }

    boolean isRefused() {
        return !response.getRefusedTopic().isEmpty();
    }
}
