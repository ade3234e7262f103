package io.weir.job;

import io.weir.connector.Shared;
import io.weir.job.config.Config;
import io.weir.lake.Lake;
import io.weir.lake.store.StoreLocation;
import io.weir.server.Node;
import io.weir.server.door.DoorSettings;
import io.weir.server.routing.Role;
import io.weir.server.status.StatusSettings;
import java.io.IOException;
import java.util.UUID;

/** Describes, from the configuration, what each JVM of a job opens once: the lake and the node. */
public final class NodeResources {
    private NodeResources() {}

    static Shared<Lake> lake(String job, Config config) {
        StoreLocation location = config.lake();
        return new PerJvm<>("lake of " + job, () -> new Lake(location.open()));
    }

    static Shared<Node> node(String job, Shared<Lake> lake, Config config, Role role) {
        DoorSettings settings = new DoorSettings(
                role,
                config.grpc(),
                config.http(),
                config.auth(),
                config.tls(),
                config.createTopics(),
                config.limits(),
                UUID.randomUUID().toString());
        StatusSettings status = config.status();
        return new PerJvm<>("node of " + job, () -> Node.open(lake, settings, status));
    }

    /** A front door outside the job. */
    public static Shared.Lease<Node> agent(Config config) throws IOException {
        String id = UUID.randomUUID().toString();
        return node(id, lake(id, config), config, Role.AGENT).acquire();
    }
}
