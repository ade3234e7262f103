package io.weir.server;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.store.Futures;
import io.weir.server.apply.ApplyService;
import io.weir.server.apply.JobSettings;
import io.weir.server.apply.SettingsWatcher;
import io.weir.server.complete.CompletePage;
import io.weir.server.complete.CompletenessService;
import io.weir.server.door.DoorSettings;
import io.weir.server.door.FrontDoor;
import io.weir.server.kafka.group.CoordinatorClient;
import io.weir.server.kafka.group.CoordinatorService;
import io.weir.server.kafka.owner.RecordService;
import io.weir.server.registry.RegistryPage;
import io.weir.server.registry.SchemaService;
import io.weir.server.seaweed.SeaweedAgent;
import io.weir.server.settings.CurrentRun;
import io.weir.server.status.StatusEndpoints;
import io.weir.server.status.StatusSettings;
import io.weir.server.upkeep.OwnerCalls;
import io.weir.server.upkeep.UpkeepService;
import io.weir.sinks.delivery.DeliveryService;
import io.weir.sources.registry.Registries;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.upkeep.UpkeepHost;
import io.weir.upkeep.UpkeepScheduler;
import io.weir.upkeep.UpkeepSettings;
import java.io.Closeable;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** One JVM's front door, with every service and page behind it. */
public final class Node implements Closeable {
    private final SharedResource.Lease<Lake> lake;
    private final JobSettings job;
    private final CurrentRun run;
    private final FrontDoor door;
    private final SettingsWatcher watcher;
    private final DeliveryService deliveries;
    private final CoordinatorService coordinator;
    private final StatusEndpoints monitor;
    private final UpkeepScheduler upkeepScheduler;
    private volatile Runnable checkpoints = () -> {};

    private Node(SharedResource.Lease<Lake> lake, DoorSettings settings, StatusSettings status, JobSettings job)
            throws IOException {
        this.lake = lake;
        this.job = job;
        this.run = new CurrentRun(lake.value(), job.run());
        this.door = new FrontDoor(lake.value(), settings, run::trusts);
        SettingsWatcher applied = new SettingsWatcher(job, run, door);
        this.watcher = applied;
        this.deliveries = new DeliveryService(lake.value(), door.directory(), door.asJob());
        this.coordinator = new CoordinatorService(lake.value());
        this.upkeepScheduler = new UpkeepScheduler(
                lake.value(),
                () -> new UpkeepSettings(applied.current().compaction(), job.writeTasks()),
                new IcebergTables(lake.value().store()),
                new Host(),
                InstantSource.system());
        this.monitor = new StatusEndpoints(lake.value(), status, door, settings.role(), upkeepScheduler);
    }

    public static Node open(
            SharedResource<Lake> sharedLake, DoorSettings settings, StatusSettings status, JobSettings job)
            throws IOException {
        SharedResource.Lease<Lake> lake = sharedLake.acquire();
        Node node = null;
        try {
            node = new Node(lake, settings, status, job);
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
        watcher.start();
        upkeepScheduler.watch(door.directory()::owners);
        SeaweedAgent seaweed = new SeaweedAgent(lake(), door.creator(), door.asCaller());
        OwnerCalls calls = new OwnerCalls(door.directory(), upkeepScheduler);
        CoordinatorClient kafkaGroups = new CoordinatorClient(lake(), door.asCaller());
        Registries registries = door.publishing().schemas().registries;
        door.open(
                List.of(
                        deliveries.service(kafkaGroups).bindService(),
                        new RecordService(door.publishing(), deliveries).bindService(),
                        new UpkeepService(lake(), door.directory(), upkeepScheduler, deliveries, kafkaGroups)
                                .bindService(),
                        new CompletenessService(lake(), calls).bindService(),
                        calls.reloadService(),
                        monitor.ownerStatusService()),
                List.of(
                        seaweed.bindService(),
                        new SchemaService(lake(), registries).bindService(),
                        monitor.statusService(),
                        door.atEntrance(coordinator.bindService()),
                        door.atJob(
                                new ApplyService(lake(), job, run, watcher, door.asJob(), registries).bindService())),
                monitor.pagesWith(Map.of(
                        "/iceberg",
                        new IcebergPage(lake().store()),
                        RegistryPage.PATH,
                        new RegistryPage(registries.own()),
                        CompletePage.PATH,
                        new CompletePage(door.asCaller()))));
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

    /** For a process that can start a checkpoint itself. On a cluster, an erasure waits for the next. */
    public void checkpointWith(Runnable trigger) {
        checkpoints = trigger;
    }

    public UpkeepScheduler upkeep() {
        return upkeepScheduler;
    }

    public DeliveryService deliveries() {
        return deliveries;
    }

    @Override
    public void close() {
        try (lake;
                door;
                coordinator;
                watcher;
                upkeepScheduler) {
            deliveries.close();
        }
    }

    private final class Host implements UpkeepHost {
        @Override
        public void commitSoon() {
            checkpoints.run();
        }

        @Override
        public void forgetDeliveries(String topic) throws IOException {
            Futures.await(deliveries.restart(topic));
        }
    }
}
