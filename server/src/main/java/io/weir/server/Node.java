package io.weir.server;

import io.weir.connector.Shared;
import io.weir.lake.Lake;
import io.weir.server.auth.Access;
import io.weir.server.auth.Right;
import io.weir.server.door.DoorSettings;
import io.weir.server.door.FrontDoor;
import io.weir.server.http.Reply;
import io.weir.server.seaweed.SeaweedAgent;
import io.weir.server.status.Monitor;
import io.weir.server.status.StatusSettings;
import io.weir.server.upkeep.UpkeepService;
import io.weir.sinks.delivery.Deliveries;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.iceberg.RestCatalog;
import io.weir.upkeep.Caretaker;
import java.io.Closeable;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** One JVM's front door, with every service and page behind it. */
public final class Node implements Closeable {
    private final Shared.Lease<Lake> lake;
    private final FrontDoor door;
    private final Deliveries deliveries;
    private final Monitor monitor;
    private final Caretaker caretaker;

    private Node(Shared.Lease<Lake> lake, FrontDoor door, Monitor monitor) {
        this.lake = lake;
        this.door = door;
        this.monitor = monitor;
        this.deliveries = new Deliveries(lake.value(), door.directory(), door.asJob());
        this.caretaker = new Caretaker(lake.value(), new IcebergTables(lake.value().store()), InstantSource.system());
    }

    public static Node open(Shared<Lake> sharedLake, DoorSettings settings, StatusSettings status) throws IOException {
        Shared.Lease<Lake> lake = sharedLake.acquire();
        Node node = null;
        try {
            FrontDoor door = new FrontDoor(lake.value(), settings);
            node = new Node(lake, door, new Monitor(lake.value(), status, door, settings.role()));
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
        caretaker.watch(door.directory()::owners);
        SeaweedAgent seaweed = new SeaweedAgent(lake(), door.creator(), door.asCaller());
        door.open(
                List.of(
                        deliveries.service().bindService(),
                        new UpkeepService(lake(), door.directory(), caretaker, deliveries).bindService(),
                        monitor.pulseService()),
                List.of(seaweed.bindService(), monitor.statusService()),
                monitor.pagesWith(Map.of("/iceberg", this::iceberg)));
    }

    private Reply iceberg(String path, Map<String, String> query, Access.Caller caller) {
        RestCatalog.Response response = new RestCatalog(lake().store())
                .get(path, query, topic -> caller.may(Right.SUBSCRIBE, topic) || caller.may(Right.ADMIN, topic));
        return Reply.json(response.status(), response.json());
    }

    public Lake lake() {
        return lake.value();
    }

    public FrontDoor door() {
        return door;
    }

    public Monitor monitor() {
        return monitor;
    }

    public Deliveries deliveries() {
        return deliveries;
    }

    @Override
    public void close() {
        try (lake;
                door;
                caretaker) {
            deliveries.close();
        }
    }
}
