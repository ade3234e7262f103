package io.weir.upkeep.unique;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.metrics.IndexState;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.views.Tables;
import io.weir.views.type.Table;
import io.weir.views.unique.SupersededRows;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** The keyed tables of one owner's topic. Its methods block, and are safe for many threads. */
public final class UniqueViews implements Closeable {
    private final Lake lake;
    private final AmendmentCommitter amendments;
    private final Map<String, Deduplicator> byFolder = new ConcurrentHashMap<>();
    private final Lock deduplicating = new ReentrantLock(true);
    private volatile boolean closed;

    public UniqueViews(Lake lake, AmendmentCommitter amendments) {
        this.lake = lake;
        this.amendments = amendments;
    }

    public static List<Table> among(Tables tables) {
        return tables.all().stream().filter(table -> table.unique() != null).toList();
    }

    /** Returns once each has all that was committed before the call. One that fails holds up no other, and is thrown at the end. */
    public void deduplicate(Tables tables, FileMerger.Progress progress) throws IOException {
        deduplicating.lock();
        try {
            List<String> folders =
                    among(tables).stream().map(UniqueViews::folder).toList();
            byFolder.keySet().stream()
                    .filter(folder -> !folders.contains(folder))
                    .toList()
                    .forEach(this::drop);
            IOException failure = null;
            for (Table table : among(tables)) {
                try {
                    of(table).catchUp(tables.active().contains(table), progress);
                } catch (IOException e) {
                    failure = failure == null ? e : failure;
                    report(table, e);
                }
            }
            if (failure != null) {
                throw failure;
            }
        } finally {
            deduplicating.unlock();
            if (closed) {
                close();
            }
        }
    }

    private void report(Table table, IOException failure) {
        String cause = FailureText.of(failure) + (Fault.isDamage(failure) ? "; run weir repair" : "");
        lake.meters()
                .of(amendments.topic())
                .indexes()
                .compute(
                        folder(table),
                        (folder, state) -> state == null
                                ? new IndexState(0, 0, null, null, cause)
                                : new IndexState(state.keys(), state.bytes(), null, null, cause));
    }

    /** The encoded {@link SettledRows} of an erasure of these messages, by view folder. Only a view that has retired rows needs them. */
    public Map<String, byte[]> settledRows(Tables tables, RowSet messages, FileMerger.Progress progress)
            throws IOException {
        deduplicate(tables, progress);
        Inventory inventory = amendments.inventory();
        Map<String, byte[]> settled = new TreeMap<>();
        try {
            for (Table table : among(tables)) {
                if (inventory.totals().retired().containsKey(folder(table))) {
                    List<KeptFile> files = inventory.list(group -> group.liveIn(folder(table)));
                    SupersededRows rows = new SettledRows(lake.store(), amendments.topic(), table, progress)
                            .among(of(table).table(inventory).allSuperseded(), files, messages);
                    settled.put(folder(table), rows.encode());
                }
            }
        } catch (NoSuchFileException gone) {
            if (amendments.inventory().commit() == inventory.commit()) {
                throw gone;
            }
            return settledRows(tables, messages, progress);
        }
        return settled;
    }

    /** One round for each. {@code everything} is as for {@link Pruner#round}. */
    public Compactor.Round prune(Tables tables, long everything, Instant now, FileMerger.Progress progress)
            throws IOException {
        Compactor.Round all = Compactor.Round.NOTHING;
        for (Table table : among(tables)) {
            all = all.beside(new Pruner(lake, amendments, table, of(table)).round(everything, now, progress));
        }
        return all;
    }

    private Deduplicator of(Table table) {
        return byFolder.computeIfAbsent(folder(table), key -> new Deduplicator(lake, amendments, table));
    }

    private static String folder(Table table) {
        return Layout.viewFolder(table.view(), table.version());
    }

    private void drop(String folder) {
        Optional.ofNullable(byFolder.remove(folder)).ifPresent(Deduplicator::close);
    }

    /** It does not wait. Work under way drops the indexes when it ends. */
    @Override
    public void close() {
        closed = true;
        if (deduplicating.tryLock()) {
            try {
                List.copyOf(byFolder.keySet()).forEach(this::drop);
            } finally {
                deduplicating.unlock();
            }
        }
    }
}
