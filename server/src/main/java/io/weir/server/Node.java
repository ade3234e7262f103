package io.weir.server;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.topic.Compaction;
import io.weir.server.door.DoorSettings;
import io.weir.server.door.FrontDoor;
import io.weir.server.seaweed.SeaweedAgent;
import io.weir.server.status.StatusEndpoints;
import io.weir.server.status.StatusSettings;
import io.weir.server.upkeep.UpkeepService;
import io.weir.sinks.delivery.DeliveryService;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.upkeep.UpkeepScheduler;
import java.io.Closeable;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** One JVM's front door, with every service and page behind it. */
public final class Node implements Closeable {
    private final SharedResource.Lease<Lake> lake;
    private final FrontDoor door;
    private final DeliveryService deliveries;
    private final StatusEndpoints monitor;
    private final UpkeepScheduler upkeepScheduler;

    private Node(SharedResource.Lease<Lake> lake, FrontDoor door, StatusEndpoints monitor, Compaction compaction) {
        this.lake = lake;
        this.door = door;
        this.monitor = monitor;
        this.deliveries = new DeliveryService(lake.value(), door.directory(), door.asJob());
        this.upkeepScheduler = new UpkeepScheduler(
                lake.value(), compaction, new IcebergTables(lake.value().store()), InstantSource.system());
    }

    public static Node open(
            SharedResource<Lake> sharedLake, DoorSettings settings, StatusSettings status, Compaction compaction)
            throws IOException {
        SharedResource.Lease<Lake> lake = sharedLake.acquire();
        Node node = null;
        try {
            FrontDoor door = new FrontDoor(lake.value(), settings);
            node = new Node(lake, door, new StatusEndpoints(lake.value(), status, door, settings.role()), compaction);
            node.serve();
            return node;
        } catch (IOException | RuntimeException e) {
            if (node != null) {
                node.close();
            }
            lake.close();
            throw e;
        }
    }

    private void serve() throws IOException {
        upkeepScheduler.watch(door.directory()::owners);
        SeaweedAgent seaweed = new SeaweedAgent(lake(), door.creator(), door.asCaller());
        door.open(
                List.of(
                        deliveries.service().bindService(),
                        new UpkeepService(lake(), door.directory(), upkeepScheduler, deliveries).bindService(),
                        monitor.ownerStatusService()),
                List.of(seaweed.bindService(), monitor.statusService()),
                monitor.pagesWith(Map.of("/iceberg", new IcebergPage(lake().store()))));
    }

    public Lake lake() {
        return lake.value();
    }

    public FrontDoor door() {
        return door;
    }

    public StatusEndpoints monitor() {
        return monitor;
    }

    public DeliveryService deliveries() {
        return deliveries;
    }

    @Override
    public void close() {
        try (lake;
                door;
                upkeepScheduler) {
            deliveries.close();
        }
    }
}
