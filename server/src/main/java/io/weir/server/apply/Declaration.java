package io.weir.server.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.auth.AuthSettings;
import io.weir.server.settings.Applied;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A configuration, as far as it is compared with a running job's.
 *
 * @param topics with tables that are not yet reconciled with the lake's
 * @param fixed the keys that only a restart changes, each with its value in a form that holds no secret
 */
public record Declaration(
        List<TopicDefinition> topics, Compaction compaction, AuthSettings auth, Map<String, String> fixed)
        implements Serializable {
    public String toJson() {
        return new String(JsonRecords.encode(this), UTF_8);
    }

    static Declaration fromJson(String json) throws IOException {
        return JsonRecords.decode("the configuration", json.getBytes(UTF_8), Declaration.class);
    }

    public Declaration with(Applied applied) {
        return new Declaration(
                topics,
                Objects.requireNonNullElse(applied.compaction(), compaction),
                Objects.requireNonNullElse(applied.auth(), auth),
                fixed);
    }

    /** A line if the other's tokens differ. */
    public Optional<String> tokenChange(Declaration other) {
        Map<String, AuthSettings.Token> before = new HashMap<>();
        auth.tokens().forEach(token -> before.put(token.digest(), token));
        int added = 0;
        int changed = 0;
        for (AuthSettings.Token token : other.auth.tokens()) {
            AuthSettings.Token old = before.remove(token.digest());
            added += old == null ? 1 : 0;
            changed += old != null && !old.equals(token) ? 1 : 0;
        }
        return added + changed + before.size() == 0
                ? Optional.empty()
                : Optional.of("tokens: " + added + " added, " + before.size() + " removed, " + changed
                        + " with other rights");
    }

    public Optional<String> compactionChange(Declaration other) {
        return compaction.equals(other.compaction) ? Optional.empty() : Optional.of("compaction: changed");
    }
}
