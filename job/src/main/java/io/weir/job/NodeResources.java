package io.weir.job;

import io.weir.connector.SharedResource;
import io.weir.job.config.Config;
import io.weir.lake.Lake;
import io.weir.lake.store.GuardedStore;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.Node;
import io.weir.server.apply.JobSettings;
import io.weir.server.door.DoorSettings;
import io.weir.server.routing.NodeRole;
import io.weir.server.status.StatusSettings;
import java.io.IOException;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Describes, from the configuration, what each JVM of a job opens once: the lake and the node. */
public final class NodeResources {
    private NodeResources() {}

    static SharedResource<Lake> lake(String job, Config config) {
        StoreLocation location = config.lake();
        return new PerJvmResource<>("lake of " + job, () -> new Lake(new GuardedStore(location.open())));
    }

    static SharedResource<Node> node(String job, SharedResource<Lake> lake, Config config, NodeRole role) {
        DoorSettings settings = new DoorSettings(
                role,
                config.grpc(),
                config.http(),
                config.kafka(),
                config.auth(),
                config.tls(),
                config.allowedOrigins(),
                config.createTopics(),
                role == NodeRole.AGENT
                        ? Set.of()
                        : config.topics().stream().map(TopicDefinition::name).collect(Collectors.toSet()),
                config.registry(),
                config.limits(),
                UUID.randomUUID().toString());
        StatusSettings status = config.status();
        JobSettings submitted = new JobSettings(
                role == NodeRole.AGENT ? null : job,
                config.declaration(),
                config.writeParallelism(),
                config.limits().topics());
        return new PerJvmResource<>("node of " + job, () -> Node.open(lake, settings, status, submitted));
    }

    /** A front door outside the job. */
    public static SharedResource.Lease<Node> agent(Config config) throws IOException {
        String id = UUID.randomUUID().toString();
        return node(id, lake(id, config), config, NodeRole.AGENT).acquire();
    }
}
