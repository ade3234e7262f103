package io.weir.lake.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Layout;
import io.weir.lake.Records;
import io.weir.lake.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The groups of one topic. Each has a folder, named by a hash because a group's name is any text. Each save is a new
 * file, named by its epoch and a count, and the last name holds the state. So neither a former owner nor a write that
 * lands late can undo a later save.
 */
public final class Groups {
    private static final String SUFFIX = ".json";

    private final Store store;
    private final String folder;
    private final AtomicLong saves = new AtomicLong();

    /** All the saves of one epoch must go through one instance. */
    public Groups(Store store, String topic) {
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

    public int count() throws IOException {
        return store.folders(folder).size();
    }

    public void save(long epoch, GroupState state) throws IOException {
        String group = folderOf(state.name());
        String path = group + "/" + Layout.padded(epoch) + "-" + Layout.padded(saves.incrementAndGet()) + SUFFIX;
        store.put(path, Records.encode(state));
        store.deleteAll(
                files(group).stream().filter(file -> file.compareTo(path) < 0).toList());
    }

    private Optional<GroupState> readFolder(String group) throws IOException {
        // A listing made during a save may miss both the new file and the old, so an empty one is made again.
        for (int empty = 0; empty < 2; ) {
            List<String> files = files(group);
            if (files.isEmpty()) {
                empty++;
            } else {
                Optional<GroupState> state = Records.read(store, files.get(files.size() - 1), GroupState.class);
                if (state.isPresent()) {
                    return state;
                }
            }
        }
        return Optional.empty();
    }

    private List<String> files(String group) throws IOException {
        return store.list(group).stream()
                .filter(file -> file.name().endsWith(SUFFIX) && !file.name().startsWith("."))
                .map(Store.Entry::path)
                .toList();
    }

    private String folderOf(String name) {
        return folder + "/" + HexFormat.of().formatHex(Sha256.digest().digest(name.getBytes(UTF_8)));
    }
}
