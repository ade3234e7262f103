package io.weir.lake.log;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * One stream's entries that were moved out of its shared log, so that they would pin no other topic's. Each file is one block, named
 * after its first and last entry. Files may overlap, and agree where they do.
 */
public final class MovedEntries {
    private static final Pattern NAME = Pattern.compile("00(\\d{18})-00(\\d{18})\\.log");
    private static final int FILE_BYTES = 4 << 20;

    private final Store store;
    private final LogStream stream;
    private final String folder;

    MovedEntries(Store store, LogStream stream, String folder) {
        this.store = store;
        this.stream = stream;
        this.folder = folder;
    }

    /** One of its files. */
    record Run(long first, long last, String path, long bytes) {}

    static boolean isOne(Store.Entry file) {
        return NAME.matcher(file.name()).matches();
    }

    /** By their first entry. */
    List<Run> list() throws IOException {
        List<Run> runs = new ArrayList<>();
        for (Store.Entry file : store.list(folder)) {
            Matcher name = NAME.matcher(file.name());
            if (name.matches()) {
                runs.add(new Run(
                        Long.parseLong(name.group(1)), Long.parseLong(name.group(2)), file.path(), file.bytes()));
            }
        }
        return runs;
    }

    /** With no sound directory left, the whole file stands for each of its entries, and a salvage finds their frames. */
    List<EntryPlace> places(Run run, SharedLog from) throws IOException {
        byte[] start = store.read(run.path(), 0, (int) Math.min(run.bytes(), BlockDirectory.HEADER_BYTES));
        int size = (int) Math.min(run.bytes(), Math.max(0, BlockDirectory.declaredSize(start, 0)));
        Optional<BlockDirectory> directory = BlockDirectory.parse(from.name(), store.read(run.path(), 0, size), 0)
                .map(BlockDirectory.Found::directory);
        if (directory.isEmpty()) {
            directory = BlockDirectory.search(from.name(), store.read(run.path(), 0, Math.toIntExact(run.bytes())))
                    .map(Map.Entry::getValue);
        }
        List<EntryPlace> places = new ArrayList<>();
        directory.ifPresentOrElse(
                sound -> sound.forEachPlace(run.path(), 0, (same, place) -> places.add(place)),
                () -> LongStream.rangeClosed(run.first(), run.last())
                        .forEach(entry -> places.add(
                                new EntryPlace(entry, run.path(), 0, entry == run.first() ? (int) run.bytes() : 0))));
        return places;
    }

    /** Copies entries as they are, damaged or not. Those that an earlier call has copied are passed over. */
    public void copy(SharedLog from, List<EntryPlace> places, MemoryPool pool) throws IOException {
        List<Run> done = list();
        List<EntryPlace> run = new ArrayList<>();
        long bytes = 0;
        for (EntryPlace place : places) {
            if (done.stream().anyMatch(moved -> moved.first() <= place.entry() && place.entry() <= moved.last())) {
                continue;
            }
            // An erasure writes an empty entry, so that no file has both entries from before it and later ones.
            if (!run.isEmpty()
                    && (bytes + place.size() > FILE_BYTES
                            || place.size() == EntryFormat.EMPTY_BYTES
                            || place.entry() != run.get(run.size() - 1).entry() + 1)) {
                write(from, run, pool, bytes);
                run.clear();
                bytes = 0;
            }
            run.add(place);
            bytes += place.size();
        }
        if (!run.isEmpty()) {
            write(from, run, pool, bytes);
        }
    }

    private void write(SharedLog from, List<EntryPlace> places, MemoryPool pool, long bytes) throws IOException {
        try (MemoryPool.Charge large = pool.charge()) {
            if (bytes > FILE_BYTES) {
                large.await(2 * bytes);
            }
            List<ByteBuffer> entries = new ArrayList<>();
            List<BlockDirectory.Item> items = new ArrayList<>();
            while (entries.size() < places.size()) {
                for (ByteBuffer entry : read(from, places.subList(entries.size(), places.size()))) {
                    items.add(new BlockDirectory.Item(
                            stream, places.get(entries.size()).entry(), entry.remaining()));
                    // Not to keep the other topics' bytes that were read along.
                    entries.add(
                            entry.remaining() == entry.capacity()
                                    ? entry
                                    : ByteBuffer.allocate(entry.remaining())
                                            .put(entry)
                                            .flip());
                }
            }
            String path = folder + "/" + Layout.padded(places.get(0).entry()) + "-"
                    + Layout.padded(places.get(places.size() - 1).entry()) + ".log";
            if (!store.create(path, from.encode(new BlockDirectory(0, 0, items), entries))) {
                throw new CorruptLakeException(path, "differs from the shared log that it was copied from");
            }
        }
    }

    private List<ByteBuffer> read(SharedLog from, List<EntryPlace> places) throws IOException {
        try {
            return EntryPlace.readSome(store, places);
        } catch (NoSuchFileException | EOFException missing) {
            byte[] remains = places.get(0).remains(store);
            from.refresh();
            if (from.isBelow(places.get(0), from.index().floor())) {
                throw new IOException("another process is trimming the log " + from.name(), missing);
            }
            return List.of(ByteBuffer.wrap(remains));
        }
    }

    /** Deletes the files that have only entries before this one. Returns whether any is left. */
    public boolean trim(long entry) throws IOException {
        List<Run> runs = list();
        List<String> old =
                runs.stream().filter(run -> run.last() < entry).map(Run::path).toList();
        store.deleteAll(old);
        return old.size() < runs.size();
    }
}
