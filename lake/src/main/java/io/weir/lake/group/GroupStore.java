package io.weir.lake.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Futures;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The groups of one topic, or Kafka's. Each has a folder, named by a hash because a group's name is any text. Each save is a new
 * file, named by its epoch and a count, and the last name holds the state. So neither a former owner nor a write that
 * lands late can undo a later save. All the saves of one epoch must go through one instance.
 */
public final class GroupStore<T extends Record & StoredGroup> {
    private static final String SUFFIX = ".json";

    private final Store store;
    private final String folder;
    private final Class<T> type;
    private final AtomicLong saves = new AtomicLong();
    private final Map<String, String> lastSaves = new ConcurrentHashMap<>();

    private GroupStore(Store store, String folder, Class<T> type) {
        this.store = store;
        this.folder = folder;
        this.type = type;
    }

    public static GroupStore<GroupState> ofTopic(Store store, String topic) {
        return new GroupStore<>(store, Layout.privateTopic(topic) + "/groups", GroupState.class);
    }

    public static GroupStore<KafkaGroupState> ofKafka(Store store) {
        return new GroupStore<>(store, Layout.KAFKA + "/groups", KafkaGroupState.class);
    }

    public Optional<T> read(String name) throws IOException {
        return readFolder(folderOf(name));
    }

    /** Every group, in order of name. */
    public List<T> list() throws IOException {
        List<CorruptLakeException> damage = new ArrayList<>();
        List<T> groups = list(Runnable::run, damage::add);
        if (!damage.isEmpty()) {
            throw damage.get(0);
        }
        return groups;
    }

    /** The same, read on those threads, and without the ones that are damaged. */
    public List<T> list(Executor threads, Consumer<CorruptLakeException> onDamage) throws IOException {
        List<FutureTask<Optional<T>>> reads = store.folders(folder).stream()
                .map(hash -> new FutureTask<>(() -> readFolder(folder + "/" + hash)))
                .toList();
        reads.forEach(threads::execute);
        List<T> groups = new ArrayList<>();
        for (FutureTask<Optional<T>> read : reads) {
            try {
                Futures.await(read).ifPresent(groups::add);
            } catch (CorruptLakeException e) {
                onDamage.accept(e);
            }
        }
        groups.sort(Comparator.comparing(StoredGroup::name));
        return groups;
    }

    /** The saves that cannot be read, of those that hold a group's state. */
    public List<Fault> faults() throws IOException {
        List<Fault> faults = new ArrayList<>();
        list(Runnable::run, damage -> faults.add(damage.fault()));
        return faults;
    }

    public int count() throws IOException {
        Map<String, Long> latestBytes = new HashMap<>();
        for (Store.Entry file : store.list(folder)) {
            if (isSave(file)) {
                latestBytes.put(file.path().substring(0, file.path().lastIndexOf('/')), file.bytes());
            }
        }
        return (int) latestBytes.values().stream().filter(bytes -> bytes > 0).count();
    }

    public void save(long epoch, T state) throws IOException {
        write(epoch, state.name(), JsonRecords.encode(state));
    }

    /** Leaves an empty file as the last, so that no late save can bring the group back. */
    public void drop(long epoch, String name) throws IOException {
        write(epoch, name, new byte[0]);
    }

    /** Leaves nothing of this epoch or an earlier one, for a group that would do no harm if it came back. */
    public void discard(long epoch, String name) throws IOException {
        String group = folderOf(name);
        String later = group + "/" + Layout.padded(epoch + 1);
        lastSaves.remove(group);
        store.deleteAll(
                files(group).stream().filter(file -> file.compareTo(later) < 0).toList());
    }

    private void write(long epoch, String name, byte[] bytes) throws IOException {
        String group = folderOf(name);
        String path = group + "/" + Layout.padded(epoch) + "-" + Layout.padded(saves.incrementAndGet()) + SUFFIX;
        // A listing is slow where deletes leave markers, so only a first save takes one, and one after a failure.
        String before = lastSaves.remove(group);
        store.put(path, bytes);
        store.deleteAll(
                before != null
                        ? List.of(before)
                        : files(group).stream()
                                .filter(file -> file.compareTo(path) < 0)
                                .toList());
        if (bytes.length > 0) {
            lastSaves.put(group, path);
        }
    }

    private Optional<T> readFolder(String group) throws IOException {
        // A listing made during a save may miss both the new file and the old, so an empty one is made again.
        for (int empty = 0; empty < 2; ) {
            List<String> files = files(group);
            if (files.isEmpty()) {
                empty++;
            } else {
                String path = files.get(files.size() - 1);
                byte[] bytes = store.read(path).orElse(null);
                if (bytes != null) {
                    return bytes.length == 0 ? Optional.empty() : Optional.of(JsonRecords.decode(path, bytes, type));
                }
            }
        }
        return Optional.empty();
    }

    private List<String> files(String group) throws IOException {
        return store.list(group).stream()
                .filter(GroupStore::isSave)
                .map(Store.Entry::path)
                .toList();
    }

    private static boolean isSave(Store.Entry file) {
        return file.name().endsWith(SUFFIX) && !file.name().startsWith(".");
    }

    private String folderOf(String name) {
        return folder + "/" + HexFormat.of().formatHex(Sha256.digest().digest(name.getBytes(UTF_8)));
    }
}
