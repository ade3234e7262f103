package io.weir.lake;

import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decisions;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.log.Log;
import io.weir.lake.log.SharedLogs;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.metrics.Meters;
import io.weir.lake.run.ClockFloor;
import io.weir.lake.run.Runs;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Topics;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A store, seen as a lake. Apart from its meters and its budget, it holds nothing that the store does not. Safe for many threads. */
public final class Lake implements Closeable {
    private final Store store;
    private final MemoryBudget memory;
    private final Topics topics;
    private final Runs runs;
    private final SharedLogs sharedLogs;
    private final ClockFloor clockFloor;
    private final Meters meters = new Meters();
    private final Map<String, Decisions> decisions = new ConcurrentHashMap<>();

    private final Map<String, InventoryTracker> inventories = new ConcurrentHashMap<>();

    public Lake(Store store) {
        this(store, new MemoryBudget(Runtime.getRuntime().maxMemory()));
    }

    public Lake(Store store, MemoryBudget memory) {
        this.store = store;
        this.memory = memory;
        this.topics = new Topics(store);
        this.runs = new Runs(store);
        this.sharedLogs = new SharedLogs(store);
        this.clockFloor = new ClockFloor(store);
    }

    public Store store() {
        return store;
    }

    public Topics topics() {
        return topics;
    }

    public Runs runs() {
        return runs;
    }

    public ClockFloor clockFloor() {
        return clockFloor;
    }

    public MemoryBudget memory() {
        return memory;
    }

    public Meters meters() {
        return meters;
    }

    public Decisions decisions(String topic) {
        return decisions.computeIfAbsent(topic, name -> new Decisions(store, name, log(name)));
    }

    public Chain<Manifest> manifests(String topic) {
        return decisions(topic).manifests();
    }

    public InventoryTracker inventory(String topic) {
        return inventories.computeIfAbsent(topic, name -> new InventoryTracker(store, name));
    }

    public Log log(String topic) {
        return new Log(store, topic, sharedLogs, memory.large());
    }

    public SharedLogs sharedLogs() {
        return sharedLogs;
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
