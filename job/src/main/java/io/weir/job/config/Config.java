package io.weir.job.config;

import io.weir.lake.Limits;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.auth.Auth;
import io.weir.server.status.StatusSettings;
import io.weir.server.transport.Address;
import io.weir.server.transport.Tls;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A checked configuration, with every default filled in.
 *
 * @param topics as declared, with number 0 and with tables that are not yet reconciled with the lake's
 */
public record Config(
        StoreLocation lake,
        Address grpc,
        Address http,
        Auth auth,
        @Nullable Tls tls,
        Duration commitInterval,
        Duration resendWindow,
        int ingestParallelism,
        int writeParallelism,
        boolean createTopics,
        Limits limits,
        List<TopicDefinition> topics)
        implements Serializable {

    public StatusSettings status() {
        return new StatusSettings(lake, commitInterval, limits);
    }
}
