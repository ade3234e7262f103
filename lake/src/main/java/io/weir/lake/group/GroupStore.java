package io.weir.lake.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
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
import java.util.concurrent.atomic.AtomicLong;

/**
 * The groups of one topic. Each has a folder, named by a hash because a group's name is any text. Each save is a new
 * file, named by its epoch and a count, and the last name holds the state. So neither a former owner nor a write that
 * lands late can undo a later save.
 */
public final class GroupStore {
    private static final String SUFFIX = ".json";

    private final Store store;
    private final String folder;
    private final AtomicLong saves = new AtomicLong();
    private final Map<String, String> lastSaves = new ConcurrentHashMap<>();

    /** All the saves of one epoch must go through one instance. */
    public GroupStore(Store store, String topic) {
        this.store = store;
        this.folder = Layout.privateTopic(topic) + "/groups";
    }

    public Optional<GroupState> read(String name) throws IOException {
        return readFolder(folderOf(name));
    }

    /** Every group, in order of name. */
    public List<GroupState> list() throws IOException {
        List<GroupState> groups = new ArrayList<>();
        for (String hash : store.folders(folder)) {
            readFolder(folder + "/" + hash).ifPresent(groups::add);
        }
        groups.sort(Comparator.comparing(GroupState::name));
        return groups;
    }

    /** The saves that cannot be read, of those that hold a group's state. */
    public List<Fault> faults() throws IOException {
        List<Fault> faults = new ArrayList<>();
        for (String hash : store.folders(folder)) {
            try {
                readFolder(folder + "/" + hash);
            } catch (CorruptLakeException e) {
                faults.add(e.fault());
            }
        }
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

    public void save(long epoch, GroupState state) throws IOException {
        write(epoch, state.name(), JsonRecords.encode(state));
    }

    /** Leaves an empty file as the last, so that no late save can bring the group back. */
    public void drop(long epoch, String name) throws IOException {
        write(epoch, name, new byte[0]);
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

    private Optional<GroupState> readFolder(String group) throws IOException {
        // A listing made during a save may miss both the new file and the old, so an empty one is made again.
        for (int empty = 0; empty < 2; ) {
            List<String> files = files(group);
            if (files.isEmpty()) {
                empty++;
            } else {
                String path = files.get(files.size() - 1);
                byte[] bytes = store.read(path).orElse(null);
                if (bytes != null) {
                    return bytes.length == 0
                            ? Optional.empty()
                            : Optional.of(JsonRecords.decode(path, bytes, GroupState.class));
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
