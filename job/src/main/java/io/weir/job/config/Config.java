package io.weir.job.config;

import io.weir.lake.Limits;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.apply.Declaration;
import io.weir.server.auth.AuthSettings;
import io.weir.server.kafka.KafkaSettings;
import io.weir.server.status.StatusSettings;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.TlsSettings;
import io.weir.sources.registry.RegistryLogin;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checked configuration, with every default filled in.
 *
 * @param topics as declared, with number 0 and with tables that are not yet reconciled with the lake's
 */
public record Config(
        StoreLocation lake,
        HostPort grpc,
        HostPort http,
        @Nullable KafkaSettings kafka,
        AuthSettings auth,
        @Nullable TlsSettings tls,
        List<String> allowedOrigins,
        Duration commitInterval,
        Duration resendWindow,
        int ingestParallelism,
        int writeParallelism,
        boolean createTopics,
        Limits limits,
        Compaction compaction,
        @Nullable RegistryLogin registry,
        List<TopicDefinition> topics)
        implements Serializable {

    public StatusSettings status() {
        return new StatusSettings(lake, commitInterval, limits);
    }

    public Declaration declaration() {
        Map<String, String> fixed = new HashMap<>(Map.of(
                "lake",
                lake.toString(),
                "listen",
                grpc + " " + http + (kafka == null ? "" : " " + kafka.listen()),
                "kafka",
                String.valueOf(kafka == null ? null : kafka.advertised()),
                "http",
                allowedOrigins.toString(),
                "tls",
                Boolean.toString(tls != null),
                "commit_interval",
                commitInterval.toString(),
                "resend_window",
                resendWindow.toString(),
                "parallelism",
                ingestParallelism + " " + writeParallelism,
                "create_topics",
                Boolean.toString(createTopics),
                "limits",
                limits.toString()));
        fixed.put("registry", registry == null ? "" : registry.hint());
        return new Declaration(topics, compaction, auth, fixed);
    }
}
