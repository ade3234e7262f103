package io.weir.sql.iceberg;

import static java.util.Objects.requireNonNull;

import io.weir.lake.chain.Chain;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.sql.table.TableChanges;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps every table of a lake an Iceberg table too. Any number of these may work on one lake at once. */
public final class IcebergTables implements CommitListener {
    private static final int AT_ONCE_IN_A_BUCKET = 32;

    private final Store store;
    private final boolean withKeyed;
    private final Semaphore turns;
    private final Map<String, Topic> topics = new ConcurrentHashMap<>();

    public IcebergTables(Store store) {
        this(store, true);
    }

    /** For the committer. Only a topic's owner changes its keyed tables, and remembers what makes their updates cheap. */
    public static IcebergTables butKeyed(Store store) {
        return new IcebergTables(store, false);
    }

    private IcebergTables(Store store, boolean withKeyed) {
        this.store = store;
        this.withKeyed = withKeyed;
        // In a folder this work is all CPU, and many topics' at once would take the machine from acknowledgements.
        this.turns = new Semaphore(
                "file".equals(store.uri().getScheme())
                        ? Math.max(2, Runtime.getRuntime().availableProcessors() / 2)
                        : AT_ONCE_IN_A_BUCKET,
                true);
    }

    @Override
    public void committed(String topic) throws IOException {
        try {
            turns.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(
                    "interrupted before the Iceberg tables of topic " + topic + " were updated");
        }
        try {
            topics.computeIfAbsent(topic, Topic::new).catchUp();
        } finally {
            turns.release();
        }
    }

    @Override
    public void forgetHistory(String topic) throws IOException {
        committed(topic);
        topics.computeIfAbsent(topic, Topic::new).forgetHistory();
    }

    @Override
    public void released(String topic) {
        topics.remove(topic);
    }

    /** What is remembered of a topic only saves reading. The lake alone decides what is written. */
    private final class Topic {
        private final String name;
        private final Chain<Manifest> chain;
        private final Map<String, Long> coveredByTable = new HashMap<>();
        private final Map<String, MetadataFiles> versions = new HashMap<>();
        private final Map<LakeTable, KeyedTableMirror> keyed = new HashMap<>();
        private @Nullable TopicDefinition definition;
        private List<LakeTable> tables = List.of();
        private long lastSeen;
        private long beganAfter;
        private final InventoryTracker inventories;

        Topic(String name) {
            this.name = name;
            this.chain = Manifest.chain(store, name);
            this.inventories = new InventoryTracker(store, name);
        }

        synchronized void catchUp() throws IOException {
            long floor = chain.floor();
            try {
                catchUp(floor);
            } catch (IOException e) {
                if (chain.floor() == floor) {
                    throw e;
                }
                // History was deleted meanwhile.
                catchUp();
            }
        }

        synchronized void forgetHistory() throws IOException {
            catchUp();
            for (LakeTable table : tables) {
                for (boolean done = false; !done; ) {
                    done = new PendingTableMetadata(store, table, new Partitioning(table), beganAfter)
                            .publishWithoutHistory();
                }
            }
        }

        private void catchUp(long floor) throws IOException {
            // In this order, the definition knows every table and column that the commits have files for.
            long last = chain.lastNumber();
            TopicDefinition latest = new Topics(store).latest(name).orElse(null);
            if (!Objects.equals(latest, definition) || last != lastSeen + 1) {
                coveredByTable.clear();
            }
            if (!Objects.equals(latest, definition)) {
                tables = new ArrayList<>(latest == null ? List.of() : new LakeTables(store).of(latest));
                // Later versions first, so that one which takes over a view's name is never behind the one before.
                tables.sort(Comparator.comparingInt(LakeTable::version).reversed());
                beganAfter = latest == null ? 0 : new Topics(store).beganAfter(latest);
                definition = latest;
                versions.clear();
                keyed.keySet().stream()
                        .filter(table -> !tables.contains(table))
                        .toList()
                        .forEach(table -> requireNonNull(keyed.remove(table)).close());
            }
            lastSeen = last;
            Optional<Manifest> newest = last == 0 ? Optional.empty() : Optional.of(chain.read(last));
            TableMirror.Manifests manifests = commit -> commit == last ? newest.orElseThrow() : chain.read(commit);

            Map<String, Exception> failures = new LinkedHashMap<>();
            for (LakeTable table : tables) {
                Long covered = coveredByTable.remove(table.name());
                try {
                    if (table.keyed() != null) {
                        if (withKeyed) {
                            keyed.computeIfAbsent(table, key -> new KeyedTableMirror(store, key))
                                    .catchUp(inventories, beganAfter);
                        }
                        continue;
                    }
                    if (covered == null
                            || last - covered >= TableMirror.STEP_COMMITS
                            || TableMirror.mayAdvance(table, manifests.read(last))
                            || new TableChanges(table)
                                    .include(manifests.read(last))
                                    .touchFiles()) {
                        covered = new TableMirror(store, table, manifests, inventories, floor, beganAfter)
                                .catchUp(
                                        last,
                                        versions.computeIfAbsent(table.name(), key -> new MetadataFiles(store, table)));
                    }
                    coveredByTable.put(table.name(), covered);
                } catch (IOException | RuntimeException e) {
                    failures.put(table.database() + "." + table.name(), e);
                }
            }
            if (!failures.isEmpty()) {
                IOException all = new IOException(failures.entrySet().stream()
                        .map(failed -> "cannot update the Iceberg table " + failed.getKey() + ": "
                                + failed.getValue().getMessage())
                        .collect(Collectors.joining("; ")));
                failures.values().forEach(all::addSuppressed);
                throw all;
            }
        }
    }
}
